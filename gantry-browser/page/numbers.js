// The numbers that a browser draws before the items of a list, which are in no text node.
import { oncePerTask } from './bridge.js';

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** @type {(number: number) => string} */
const lettered = (number) =>
  number > 0 ? lettered(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + ((number - 1) % 26)) : '';

/** @type {(number: number) => string} */
function roman(number) {
  const [letters, worth] = ROMAN.find(([, each]) => each <= number) ?? [];
  return worth ? letters + roman(number - worth) : '';
}

const ordinals = oncePerTask(() => /** @type {Map<Element, number>} */ (new Map()));

/**
 * @param {Element} item
 * @param {HTMLOListElement} list
 */
function ordinalOf(item, list) {
  if (!ordinals().has(item)) {
    const items = [...list.children].filter((child) => child.localName === 'li' && child.checkVisibility());
    let next = list.reversed && !list.hasAttribute('start') ? items.length : list.start;
    for (const each of items) {
      const number = each.hasAttribute('value') ? /** @type {HTMLLIElement} */ (each).value : next;
      ordinals().set(each, number);
      next = number + (list.reversed ? -1 : 1);
    }
  }
  return ordinals().get(item) ?? 0;
}

/**
 * @param {Element} item
 * @param {CSSStyleDeclaration} style
 * @returns {string} `3.`, `c.` or `III.`; empty for a bullet.
 */
export function numberOf(item, style) {
  const list = item.parentElement;
  const kind =
    list instanceof HTMLOListElement &&
    /^(?:decimal|(?:lower|upper)-(?:alpha|latin|roman))/.exec(style.listStyleType)?.[0];
  if (!kind) return '';
  const number = ordinalOf(item, list);
  if (kind === 'decimal' || number < 1 || number > 3999) return `${number}.`;
  const letters = kind.endsWith('roman') ? roman(number) : lettered(number);
  return `${kind.startsWith('upper') ? letters.toUpperCase() : letters}.`;
}
