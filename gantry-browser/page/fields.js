// Typing into a field, and reading it back.
import { acceptEdit } from './accept.js';
import { PATIENT } from './aim.js';
import { boxOf, climb, focused, heightOf, holds, parentOf, queryDeep, roomy, viewportBox, widthOf } from './dom.js';
import { Index } from './find.js';
import { hadAlready, standsFor } from './formats.js';
import { expect } from './guard.js';
import { entryOf, mention, refOf, stillThere, titleOf, verified } from './refs.js';
import { isEditor, roleOf, takesText } from './roles.js';
import { holdsParts, partsFor, segmentsOf } from './segments.js';
import { Refusal, essence, quote, shorten, tidy } from './text.js';
import { expandedState, isPassword, isReadOnly, rawValue, secretFields, shownValue, typedSecrets } from './values.js';

/** @type {Record<string, string>} */
const SET_FORMATS = {
  date: 'YYYY-MM-DD',
  time: 'HH:MM',
  'datetime-local': 'YYYY-MM-DDTHH:MM',
  month: 'YYYY-MM',
  week: 'YYYY-Www',
  color: '#rrggbb',
  range: 'a number in its range, at one of its steps',
};

/**
 * The one field that `element` is, labels or wraps.
 * @param {Element} element
 * @param {(element: Element) => boolean} fits
 */
export function fieldFor(element, fits) {
  if (fits(element)) return element;
  const labelled = element.closest('label')?.control;
  if (labelled && fits(labelled)) return labelled;
  const inside = queryDeep('input, textarea, select, [contenteditable]', element).filter(fits);
  return inside.length === 1 ? inside[0] : undefined;
}

/**
 * The ref of the field that an action of this kind means by `id`.
 * @param {number} id
 * @param {'type' | 'select'} action
 */
export function fieldRef(id, action) {
  const entry = entryOf(id);
  const element = verified(entry);
  const fits =
    action === 'type'
      ? (/** @type {Element} */ at) => takesText(at) && at.checkVisibility()
      : (/** @type {Element} */ at) => at instanceof HTMLSelectElement;
  const field = fieldFor(element, fits) ?? (action === 'type' && climb(element, isEditor));
  if (!field && action === 'type' && !takesText(element)) {
    const hint = element instanceof HTMLSelectElement ? 'Use browser_select.' : 'Choose a text field.';
    throw new Refusal(`${titleOf(entry)} does not take text. Nothing was done. ${hint}`);
  }
  const native = Boolean(field);
  const suggests = element instanceof HTMLInputElement && element.list !== null;
  if (!field || field === element)
    return { id, native, suggests, open: expandedState(element) === 'true' || roleOf(element) === 'listbox' };
  return { id: refOf(field), native, suggests, open: false };
}

/** @param {Element} field */
export function announce(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * The small boxes, from `field` on, over which a code or a date is spread.
 * @param {Element} field
 */
function boxesFrom(field) {
  const group = climb(parentOf(field), (at) => at.querySelectorAll('input').length > 1);
  if (!group || !(field instanceof HTMLInputElement)) return [field];
  const inputs = [...group.querySelectorAll('input')].filter((input) => takesText(input) && input.checkVisibility());
  return inputs.slice(inputs.indexOf(field));
}

/** @param {HTMLInputElement} field */
const roomIn = (field) => (field.maxLength > 0 && field.type !== 'number' ? field.maxLength : Infinity);

/** The edit under way. */
let edit = {
  field: /** @type {Element} */ (document.documentElement),
  text: '',
  before: /** @type {string[]} */ ([]),
  taken: '',
  secret: '',
  /** What each segment of a date is to hold. */
  parts: /** @type {string[]} */ ([]),
  /** For a field that only collects keys: how often the page showed the text beforehand. */
  echoes: Infinity,
};

/** The field last typed into, while it holds just what was typed. */
export const typedField = () => (edit.text && tidy(rawValue(edit.field)) === tidy(edit.text) ? edit.field : undefined);

/**
 * Whether `field` is an unseen stand-in that takes the keys for a terminal or an editor.
 * @param {Element} field
 */
function collectsKeys(field) {
  const box = boxOf(field);
  const small = widthOf(box) < 20 || heightOf(box) < 10;
  return !roomy(box) || (small && !field.checkVisibility({ opacityProperty: true }));
}

/** @param {string} text */
const unspaced = (text) => text.replace(/\s/g, '');

/** @param {string} text */
const echoesOf = (text) => unspaced(document.body.innerText).split(unspaced(text)).length - 1;

/**
 * Focuses the field and selects its content, so that the driver's one insertion replaces it.
 * @param {number} id
 * @param {string} text
 * @param {string | null} shownAs What stands for the text when it holds a secret.
 * @returns {{insert: string | null, rest: string, keys?: boolean}} Null when the value has been set already.
 */
export function beginTyping(id, text, shownAs) {
  const entry = entryOf(id);
  const field = /** @type {HTMLInputElement} */ (verified(entry));
  const title = titleOf(entry);
  const wasReadOnly = isReadOnly(field);
  const segments = segmentsOf(field);
  const parts = segments.length ? partsFor(field, text, title) : [];
  (segments[0] ?? field).focus({ preventScroll: true });
  if (isReadOnly(field)) throw new Refusal(`${title} is read-only. Nothing was typed.`, wasReadOnly ? 0 : PATIENT);
  const now = focused();
  if (!now || !holds(field, now)) {
    const thief = now ? `: it went to ${mention(now)}` : '';
    throw new Refusal(`${title} does not keep the focus${thief}. Nothing was typed.`, 300);
  }
  const boxes = boxesFrom(field);
  const most = roomIn(field);
  const spills = text.length > most;
  const next = /** @type {HTMLInputElement | undefined} */ (boxes[1]);
  if (spills && !(most <= 6 && next && next.maxLength > 0 && next.maxLength <= 6)) {
    throw new Refusal(`${title} takes at most ${most} characters, and the text has ${text.length}. Nothing was typed.`);
  }
  const echoes = unspaced(text) && collectsKeys(field) ? echoesOf(text) : Infinity;
  edit = { field, text, before: boxes.map(rawValue), taken: '', secret: shownAs ?? '', parts, echoes };
  if (shownAs) typedSecrets.set(essence(text), shownAs);
  if (shownAs) secretFields.set(field, shownAs);
  else secretFields.delete(field);
  isPassword(field);
  if (parts.length) return typeSegment(0, entry);

  const format = field instanceof HTMLInputElement && SET_FORMATS[field.type];
  if (format) {
    // These take keys in the order of the locale, so the value is set whole.
    const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
    trial.value = field.type === 'datetime-local' ? text.replace(' ', 'T') : text;
    const fits =
      field.type === 'range'
        ? Number(trial.value) === Number(text)
        : essence(trial.value).replace('t', '').startsWith(essence(text).replace('t', '').slice(0, 4));
    if (!fits || (text && !trial.value)) throw new Refusal(`${title} takes ${format}. Nothing was typed.`);
    if (trial.validity.rangeOverflow || trial.validity.rangeUnderflow)
      throw new Refusal(`${title}: ${trial.validationMessage} Nothing was typed.`);
    field.value = trial.value;
    announce(field);
    return { insert: null, rest: '' };
  }
  if (field.type === 'number' && text && !Number.isFinite(Number(text)))
    throw new Refusal(`${title} takes a number. Nothing was typed.`);
  return insertInto(field, field instanceof HTMLInputElement ? oneLine(text) : text, entry);
}

/** @param {string} text */
const oneLine = (text) =>
  text
    .split(/\s*\n\s*/)
    .filter(Boolean)
    .join(' ');

/**
 * @param {HTMLInputElement} field
 * @param {string} text
 * @param {import('./refs.js').Entry} entry
 */
function insertInto(field, text, entry) {
  if (isEditor(field)) getSelection()?.selectAllChildren(field);
  else field.select();
  if (!text && !rawValue(field)) return { insert: null, rest: '' };
  expect({ input: 'keys', entry, field });
  const most = roomIn(field);
  // Editors, which take an insertion, use a `<textarea>`.
  const keys = field instanceof HTMLInputElement && edit.echoes < Infinity && !/\p{Cc}/u.test(text);
  return { insert: text.slice(0, most), rest: text.slice(most), keys };
}

/**
 * @param {number} place
 * @param {import('./refs.js').Entry} entry
 */
function typeSegment(place, entry) {
  const segment = segmentsOf(edit.field)[place];
  if (!segment || !holds(edit.field, focused())) return { insert: null, rest: '' };
  segment.focus({ preventScroll: true });
  expect({ input: 'keys', entry, field: segment });
  return { insert: edit.parts[place], rest: place + 1 < edit.parts.length ? String(place + 1) : '', keys: true };
}

/**
 * Goes on with the next segment of a date, or the next box of a code if the page has moved the focus there.
 * @param {number} id
 * @param {string} rest The text that is left, or the segment's place.
 */
export function continueTyping(id, rest) {
  if (edit.parts.length) return typeSegment(Number(rest), entryOf(id));
  const box = focused();
  if (!(box instanceof HTMLInputElement) || boxesFrom(edit.field).indexOf(box) < 1 || box.maxLength < 1)
    return { insert: null, rest: '' };
  if (edit.secret) secretFields.set(box, edit.secret);
  return insertInto(box, rest.replace(/^[\s/.-]+/, ''), entryOf(id));
}

/** Notes what the field took, before the page's slower work can clear it. */
export function noteTaken() {
  edit.taken = rawValue(edit.field);
}

/**
 * An editor's text has a line break for each block, which says little about empty lines.
 * @param {string} text
 */
const filledLines = (text) =>
  text
    .replaceAll('\u00a0', ' ')
    .split('\n')
    .filter((line) => line.trim())
    .join('\n');

/**
 * Whether `editor` draws the end of `typed`, and leaves blank space for the rest, as code editors do with long texts.
 * @param {Element} editor
 * @param {string} typed
 */
function drawsEndOf(editor, typed) {
  const held = filledLines(rawValue(editor));
  const gap = [...editor.children].slice(0, 3).find((child) => !child.textContent && child.clientHeight > 100);
  return gap !== undefined && held !== '' && filledLines(typed).endsWith(`\n${held}`);
}

/** @param {Element} field */
const shownIn = (field) =>
  shownValue(field) || (isEditor(field) ? new Index(undefined, viewportBox()).textsIn(field).join('\n') : '');

/**
 * Reads the edit back.
 * @param {number} id
 * @returns {{note: string, rejected?: string}}
 */
export function endTyping(id) {
  const entry = entryOf(id);
  const { text, before, taken, secret, parts, echoes } = edit;
  let { field } = edit;
  if (!field.isConnected) {
    acceptEdit(field, { was: before[0], now: text });
    const successor = focused();
    if (successor && takesText(successor) && standsFor(text, rawValue(successor))) field = entry.element = successor;
    // A form that was sent is drawn empty again, but the old text in its place is an edit undone.
    else if (before[0] && rawValue(stillThere(entry) ?? field) === before[0]) field = entry.element;
  }
  acceptEdit(field, { was: before[0], now: text });
  const boxes = field.isConnected ? boxesFrom(field) : [field];
  const changed = boxes.filter(
    (box, i) => i === 0 || rawValue(box) !== before[i] || (rawValue(box) && rawValue(field).length < 7),
  );
  const held = field.isConnected ? rawValue(field) : taken;
  const spread = !standsFor(text, held) && changed.length > 1 && standsFor(text, changed.map(rawValue).join(''));
  if (secret) for (const box of spread ? changed : [field]) secretFields.set(box, secret);
  const shown = () => (spread ? changed : [field]).map((box) => quote(shorten(shownIn(box), 200))).join(' ');
  const hidden = secret || isPassword(field);
  const exact = held === text || (isEditor(field) && filledLines(held) === filledLines(text));
  const accepted = parts.length
    ? holdsParts(field, parts)
    : isPassword(field) && !spread
      ? held.trim() === text.trim()
      : standsFor(text, held) && (held !== before[0] || hadAlready(text, held));
  if (!spread && !accepted) {
    if (isEditor(field) && drawsEndOf(field, text)) return { note: '. It draws only the last lines, which match' };
    if (echoes < Infinity && echoesOf(text) > echoes) return { note: ', which passed it on to the page' };
    const around = parentOf(parentOf(field) ?? field);
    const becameTag =
      !held &&
      around instanceof HTMLElement &&
      /[,;\s]$|,/.test(text) &&
      text.split(/[,;]/).every((part) => essence(around.innerText).includes(essence(part)));
    if (becameTag) return { note: ', which turned it into a tag' };
    const outcome = hidden ? `holds ${held ? 'something else' : 'nothing'}` : held ? `holds ${shown()}` : 'is empty';
    return { rejected: `${titleOf(entry)} did not accept the text, and now ${outcome}.`, note: '' };
  }
  let note = spread
    ? `, spread over ${changed.length} fields: ${shown()}`
    : exact || hidden
      ? ''
      : `, which now holds ${shown()}`;
  const now = focused();
  if (now && !changed.some((box) => holds(box, now))) note += `. The focus then moved to ${mention(now)}`;
  return { note };
}
