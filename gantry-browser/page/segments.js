// Dates and times that a page draws as a group of editable spin buttons, one for each part.
// They are shown, typed into and read back as one field.
import { Refusal, essence, quote, shorten, tidy } from './text.js';

const SEGMENT = '[role=spinbutton][contenteditable]';

/**
 * @param {Element} element
 * @returns {HTMLElement[]} Nothing for any other element.
 */
export function segmentsOf(element) {
  if (element.getAttribute('role') !== 'group') return [];
  const segments = /** @type {HTMLElement[]} */ ([...element.querySelectorAll(SEGMENT)]);
  const isField =
    segments.length > 1 &&
    segments.every((segment) => segment.closest('[role=group]') === element) &&
    !element.querySelector('input:not([aria-hidden=true], [hidden], [type=hidden], [tabindex="-1"]), textarea');
  return isField ? segments : [];
}

/** @param {Element} element */
export function isSegment(element) {
  const group = element.matches(SEGMENT) && element.closest('[role=group]');
  return Boolean(group && segmentsOf(group).length);
}

/**
 * What the field reads, separators included: `05/17/2027`, or `MM/DD/YYYY` while it is empty.
 * @param {Element} field
 */
export function segmentedText(field) {
  const segments = segmentsOf(field);
  if (!segments.length) return '';
  const range = new Range();
  range.setStartBefore(segments[0]);
  range.setEndAfter(segments[segments.length - 1]);
  return shorten(tidy(range.toString()), 60);
}

/**
 * Where the year, month and day stand, if they are all that the field has. Their names depend on
 * the language, and their ranges do not.
 * @param {Element[]} segments
 */
export function dateOrder(segments) {
  const placeOf = (/** @type {number} */ least, /** @type {number} */ most) =>
    segments.findIndex(({ ariaValueMax }) => Number(ariaValueMax) >= least && Number(ariaValueMax) <= most);
  const order = [placeOf(1000, Infinity), placeOf(12, 12), placeOf(28, 31)];
  return segments.length === 3 && !order.includes(-1) ? order : undefined;
}

/**
 * What to type into each segment, for an ISO date or for text in the field's own order.
 * @param {Element} field
 * @param {string} text
 * @param {string} title
 */
export function partsFor(field, text, title) {
  const segments = segmentsOf(field);
  if (!text.trim()) return segments.map(() => '');
  const parts = text.match(/\d+|\p{L}+/gu) ?? [];
  const order = dateOrder(segments);
  const isIso = /^\s*\d{4}-\d\d?-\d/.test(text);
  const yearLeads = Number(segments[0].ariaValueMax) >= 1000;
  if (parts.length !== segments.length || (isIso && !order && !yearLeads)) {
    const format = order ? 'YYYY-MM-DD' : `${segments.length} parts, as in ${quote(segmentedText(field))}`;
    throw new Refusal(`${title} takes ${format}. Nothing was typed.`);
  }
  const placed = isIso && order ? segments.map((_, place) => parts[order.indexOf(place)]) : parts;
  if (order && (Number(placed[order[1]]) > 12 || Number(placed[order[2]]) > 31))
    throw new Refusal(`${title} has no such month or day. It takes YYYY-MM-DD. Nothing was typed.`);
  return placed;
}

/**
 * @param {Element} field
 * @param {string[]} parts
 */
export const holdsParts = (field, parts) =>
  segmentsOf(field).every((segment, place) => {
    const [part, shown] = [essence(parts[place]), essence(segment.textContent ?? '')];
    if (!part) return !/\d/.test(shown);
    if (!/^\d+$/.test(part)) return shown !== '' && (shown.startsWith(part) || part.startsWith(shown));
    // A month may be shown by its name.
    return Number(part) === Number(/^\d+$/.test(shown) ? shown : (segment.ariaValueNow ?? NaN));
  });
