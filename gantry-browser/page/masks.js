// Keeps secrets and passwords out of screenshots and of what scripts return.
import { boxOf, queryDeep, roomy, rootOf } from './dom.js';
import { essence } from './text.js';
import { isPassword, rawValue, secretIn, typedSecrets } from './values.js';

/**
 * The boxes of the fields and texts that show a secret, for a screenshot to paint over.
 * @param {string[]} secrets Given only to frames of an origin that may have them.
 */
export function secretBoxes(secrets) {
  const wanted = secrets.map(essence).filter((secret) => secret.length >= 4);
  const shows = (/** @type {string} */ text) => text !== '' && wanted.some((secret) => essence(text).includes(secret));
  const ownText = (/** @type {Element} */ element) =>
    [...element.childNodes].map((node) => (node instanceof Text ? node.data : '')).join('');
  const revealed = queryDeep('input').filter((input) => isPassword(input) && input.matches('[type=text]'));
  if (!wanted.length && !typedSecrets.size) return revealed.map(boxOf);
  const all = queryDeep('*');
  const isInText = [document.documentElement, ...all.map(rootOf)].some((root) => root && shows(root.textContent));
  const textOf = (/** @type {Element} */ element) => rawValue(element) || (isInText ? ownText(element) : '');
  const holders = all.filter((element) => secretIn(element) || shows(textOf(element)));
  return [...revealed, ...holders].map(boxOf).filter(roomy);
}

/** @param {string} text */
export function withoutPasswords(text) {
  const passwords = queryDeep('input').filter(isPassword).map(rawValue).filter(Boolean);
  return passwords
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .reduce((rest, value) => rest.replaceAll(value, '••••'), text);
}
