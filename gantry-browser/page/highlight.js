// Selecting a piece of text, for a toolbar or a key to work on.
import { childrenOf, climb, focused, holds } from './dom.js';
import { entryOf, verified } from './refs.js';
import { isEditor } from './roles.js';
import { flattened, scan } from './scan.js';
import { Refusal, placesOf, quote, shorten, tidy } from './text.js';
import { isPassword, secretIn, shownValue } from './values.js';

/**
 * @param {string} wanted
 * @param {string} text
 */
function onlyPlaceOf(wanted, text) {
  const places = placesOf(wanted, text);
  if (places.length === 1) return { start: places[0].index, end: places[0].index + places[0][0].length };
  const cause = places.length
    ? `is there ${places.length} times. Give more of it, or the ref of what holds it`
    : "is not in sight there. For a field's or a frame's text, give its ref";
  throw new Refusal(`${quote(shorten(wanted, 100))} ${cause}. Nothing was done.`);
}

/**
 * The text that a person can reach in `container`, and where each of its nodes starts in it.
 * @param {Element} container
 */
function reachableText(container) {
  /** @type {Map<Text, number>} */
  const starts = new Map();
  let [text, run] = ['', 0];
  for (const seen of flattened(scan(null))) {
    if (seen.role !== 'text' || seen.covered || !holds(container, seen.element)) continue;
    if (seen.run !== run) text += '\n';
    run = seen.run;
    const shown = tidy(seen.text).replace(/^~~(.*)~~$/, '$1');
    const node = childrenOf(seen.element).find(
      (child) => child instanceof Text && !starts.has(child) && tidy(child.data) === shown,
    );
    if (node instanceof Text) {
      starts.set(node, text.length);
      text += node.data;
    }
    if (/\s$/.test(seen.text)) text += ' ';
  }
  return { text, starts: [...starts] };
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} wanted
 */
function highlightInField(field, wanted) {
  if (isPassword(field) || secretIn(field) || field.selectionStart === null || field.disabled)
    throw new Refusal('The text of this field cannot be highlighted. Nothing was done.');
  const { start, end } = onlyPlaceOf(wanted, shownValue(field) && field.value);
  field.focus();
  field.setSelectionRange(start, end);
}

/**
 * @param {number | null} id What holds the text.
 * @param {string} wanted
 */
export function highlight(id, wanted) {
  const container = id === null ? document.documentElement : verified(entryOf(id));
  if (container instanceof HTMLInputElement || container instanceof HTMLTextAreaElement)
    return highlightInField(container, wanted);
  const { text, starts } = reachableText(container);
  const { start, end } = onlyPlaceOf(wanted, text);
  const [[first, firstAt], [last, lastAt]] = [start, end - 1].map(
    (offset) => starts.findLast(([, at]) => at <= offset) ?? starts[0],
  );
  first.parentElement?.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const editor = /** @type {HTMLElement | null} */ (climb(first.parentElement, isEditor));
  if (editor) editor.focus({ preventScroll: true });
  else /** @type {HTMLElement | null} */ (focused())?.blur();
  getSelection()?.setBaseAndExtent(first, start - firstAt, last, end - lastAt);
  if (!getSelection()?.toString()) throw new Refusal('The page does not let that text be highlighted.');
}
