// Choosing an option of a `<select>` or a `<datalist>`.
import { acceptEdit } from './accept.js';
import { focused } from './dom.js';
import { announce } from './fields.js';
import { expect } from './guard.js';
import { entryOf, titleOf, verified } from './refs.js';
import { roleOf } from './roles.js';
import { Match, Refusal, matcher, quote, tidy } from './text.js';
import { isOffered, optionList, shownValue, suggestionList, suggestionsOf } from './values.js';

/**
 * The one option that `label` means.
 * @template T
 * @param {T[]} options
 * @param {(option: T) => string} labelOf
 * @param {string} label
 */
export function theOption(options, labelOf, label) {
  const match = matcher(label);
  const fitting = (/** @type {number} */ least) => options.filter((option) => match(labelOf(option)) >= least);
  const exact = fitting(Match.exactly);
  return exact.length ? exact : fitting(Match.loosely);
}

/** @type {HTMLOptionElement | undefined} */
let chosen;
let shownBefore = '';

/**
 * Puts a list one step from the option, so that a real arrow key makes the one change.
 * @param {number} id
 * @param {string} label
 * @param {boolean} byKey
 * @returns {string | null} The key to press, or null if the option is chosen already.
 */
export function beginChoosing(id, label, byKey) {
  const entry = entryOf(id);
  const select = /** @type {HTMLSelectElement} */ (verified(entry));
  const offered = [...select.options].filter(isOffered);
  const group = (/** @type {HTMLOptionElement} */ option) =>
    `${tidy(option.closest('optgroup')?.label)} > ${tidy(option.label)}`;
  let fitting = theOption(offered, (option) => tidy(option.label), label);
  if (!fitting.length) fitting = offered.filter((option) => option.value === label || group(option) === label);
  if (!fitting.length)
    throw new Refusal(
      `${titleOf(entry)} has no option ${quote(label)}. It has ${optionList(select, 60) || 'none'}.`,
      500,
    );
  const usable = fitting.filter((option) => !option.matches(':disabled'));
  if (!usable.length) throw new Refusal(`The option ${quote(label)} is disabled. Nothing was done.`, 500);
  if (new Set(usable.map((option) => `${option.value} ${group(option)}`)).size > 1) {
    throw new Refusal(
      `Several options read ${quote(label)}. Nothing was done. Ask for ${usable.map((option) => quote(option.closest('optgroup') ? group(option) : option.value)).join(' or ')}.`,
    );
  }
  chosen = usable[0];
  shownBefore = shownValue(select);
  select.focus({ preventScroll: true });
  if (chosen.selected) return null;
  const neighbour = [-1, 1].find((step) => {
    const option = select.options[/** @type {HTMLOptionElement} */ (chosen).index + step];
    return option && isOffered(option) && !option.matches(':disabled');
  });
  if (
    byKey &&
    neighbour &&
    roleOf(select) === 'combobox' &&
    focused() === select &&
    getComputedStyle(select).appearance !== 'base-select'
  ) {
    select.selectedIndex = chosen.index + neighbour;
    expect({ input: 'keys', entry, field: select, quietKeys: true });
    return neighbour < 0 ? 'ArrowDown' : 'ArrowUp';
  }
  chosen.selected = true;
  announce(select);
  return null;
}

/**
 * @param {number} id
 * @returns {string} The label of the option that was chosen.
 */
export function endChoosing(id) {
  const entry = entryOf(id);
  const label = tidy(chosen?.label);
  const sameRecord = acceptEdit(entry.element, { was: shownBefore, now: label });
  const now = entry.element instanceof HTMLSelectElement ? [...entry.element.selectedOptions] : [];
  if (sameRecord && entry.element.isConnected && !now.some((option) => tidy(option.label) === label)) {
    throw new Refusal(
      `${titleOf(entry)} did not keep ${quote(label)}, and now shows ${quote(shownValue(entry.element))}.`,
    );
  }
  return label;
}

/**
 * What to type into a field with a `<datalist>` to take one of its suggestions.
 * @param {number} id
 * @param {string} label
 */
export function suggestion(id, label) {
  const entry = entryOf(id);
  const offered = suggestionsOf(verified(entry));
  let fitting = theOption(offered, (option) => tidy(option.value), label);
  if (!fitting.length) fitting = theOption(offered, (option) => tidy(option.label), label);
  if (new Set(fitting.map((option) => option.value)).size === 1) return fitting[0].value;
  throw new Refusal(
    `${titleOf(entry)} has ${fitting.length ? 'more than one' : 'no'} suggestion ${quote(label)}. ` +
      `It has ${suggestionList(offered, 60) || 'none'}. browser_type takes any text.`,
  );
}
