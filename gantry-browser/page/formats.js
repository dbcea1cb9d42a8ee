// Whether what a field holds is what was typed, in another form.
import { Match, essence, matcher, tidy } from './text.js';

const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
const PHONE = /^[+(]?\d[\d\s().-]{5,}$/;

/**
 * Whether `held` is the number, however it is grouped, or that number rounded to some decimal places.
 * @param {number} number
 * @param {string} held
 */
function isAmount(number, held) {
  const sign = /^[^\d]*[-−(]/.test(held) ? -1 : 1;
  // Either mark may be the decimal one.
  return [/[^\d.]/g, /[^\d,]/g].some((others) => {
    const digits = held.replace(others, '').replace(',', '.').replace(/\.$/, '');
    const places = digits.split('.')[1]?.length ?? 0;
    return digits !== '' && Math.abs(number - sign * Number(digits)) <= (places ? 0.5 * 10 ** -places : 0);
  });
}

/**
 * A phone number may gain or lose its country or trunk prefix.
 * @param {string} typed
 * @param {string} held
 */
function isSamePhone(typed, held) {
  if (!PHONE.test(typed) || !PHONE.test(held)) return false;
  const [short, long] = [typed, held].sort((a, b) => essence(a).length - essence(b).length);
  const national = essence(short).replace(/^0+/, '');
  return (
    national.length >= 7 &&
    /^[+0]/.test(long) &&
    essence(long).endsWith(national) &&
    essence(long).length - national.length <= 4
  );
}

/**
 * The day or the time of day that a text names in words, or as ISO does.
 * @param {string} text
 */
function momentOf(text) {
  const time = /^(\d\d?):(\d\d)(?::00)?\s*(?:([ap])\.?m\.?)?$/i.exec(text);
  if (time) return `${time[3] ? (Number(time[1]) % 12) + (/p/i.test(time[3]) ? 12 : 0) : Number(time[1])}:${time[2]}`;
  const isIso = /^\d{4}-\d\d-\d\d$/.test(text);
  const day = (isIso || /\p{L}{3}.*\d{4}$/u.test(text)) && new Date(isIso ? `${text}T00:00` : text).getTime();
  return day || undefined;
}

/** @param {string} text */
const partsOf = (text) =>
  text
    .split(/[^\p{L}\p{N}]+/u)
    .map((part) => essence(part).replace(/^0+/, ''))
    .sort()
    .join();

/**
 * @param {string} typed
 * @param {string} held
 */
export function standsFor(typed, held) {
  const [wanted, have] = [essence(typed.replace(/^https?:\/\/(www\.)?/i, '')), essence(held)];
  if (!wanted) return typed.trim() ? held.includes(typed.trim()) : !/[\p{L}1-9]/u.test(held);
  if (PLAIN_NUMBER.test(typed) && /[-.]/.test(typed))
    return isAmount(Number(typed), held) || matcher(typed)(tidy(held)) >= Match.words;
  if (isSamePhone(typed, held)) return true;
  if (/^\d+$/.test(typed) && /^\d+$/.test(held)) return BigInt(typed) === BigInt(held);
  if (/\S@/.test(typed) && !held.includes('@')) return false;
  const moment = momentOf(typed.trim());
  return (
    have.includes(wanted) ||
    partsOf(typed) === partsOf(held) ||
    (moment !== undefined && moment === momentOf(held.trim()))
  );
}

/**
 * Whether a field that is as it was before had `typed` already, and not just its digits or letters: `10` of `100.00`.
 * @param {string} typed
 * @param {string} held
 */
export function hadAlready(typed, held) {
  const [wanted, have] = [essence(typed), essence(held)];
  const isShortPart = wanted !== '' && wanted.length < 7 && have !== wanted && have.includes(wanted);
  return (
    !isShortPart || matcher(typed)(tidy(held)) >= Match.words || Number(held.replace(/[^\d.-]/g, '')) === Number(typed)
  );
}
