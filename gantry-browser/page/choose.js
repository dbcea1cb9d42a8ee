// Choosing an option of a list.
import { boxOf, climb, focused, holds, parentOf, queryDeep, referenced, roomy, viewportBox } from './dom.js';
import { announce } from './fields.js';
import { expect } from './guard.js';
import { controlName } from './names.js';
import { acceptChange, entryOf, refOf, titleOf, verified } from './refs.js';
import { roleOf, takesText } from './roles.js';
import { flattened, scan } from './scan.js';
import { styleOf } from './styles.js';
import { Match, Refusal, matcher, quote, shorten, tidy } from './text.js';
import { isOffered, isReadOnly, optionList, shownValue, suggestionList, suggestionsOf } from './values.js';

/**
 * The one option that `label` means.
 * @template T
 * @param {T[]} options
 * @param {(option: T) => string} labelOf
 * @param {string} label
 */
function theOption(options, labelOf, label) {
  const match = matcher(label);
  const fitting = (/** @type {number} */ least) => options.filter((option) => match(labelOf(option)) >= least);
  const exact = fitting(Match.exactly);
  return exact.length ? exact : fitting(Match.loosely);
}

/** @type {HTMLOptionElement | undefined} */
let chosen;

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
  acceptChange(entry.element, true);
  const label = tidy(chosen?.label);
  const now = entry.element instanceof HTMLSelectElement ? [...entry.element.selectedOptions] : [];
  if (entry.element.isConnected && !now.some((option) => tidy(option.label) === label)) {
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

/** @param {Element} element */
const listsOf = (element) => [element, ...referenced(element, 'aria-controls'), ...referenced(element, 'aria-owns')];

/** @param {Element} option */
const nameOfOption = (option) => controlName(option, roleOf(option));

const allOptions = () =>
  queryDeep('[role=option], [role=menuitem], [role=menuitemradio]').filter((option) =>
    option.checkVisibility({ visibilityProperty: true }),
  );

/** @type {WeakSet<Element>} */
let shownEarlier = new WeakSet();

/** Notes the options that show before a list is opened or searched. */
export function noteOptions() {
  shownEarlier = new WeakSet(allOptions());
}

/**
 * Whether `list` is a stand-in with no size, beside options that are drawn without roles.
 * @param {Element} list
 */
const isForScreenReaders = (list) =>
  list.role === 'listbox' && list.checkVisibility() && !roomy(boxOf(list)) && styleOf(list).overflow === 'hidden';

/** @param {Element} popup */
const pressablesIn = (popup) =>
  flattened(scan(viewportBox())).flatMap(({ element, pressable }) =>
    pressable && holds(popup, element) ? element : [],
  );

/**
 * The options in the open list of a custom combobox.
 * @param {Element} element
 */
function shownOptions(element) {
  const [lists, all] = [listsOf(element), allOptions()];
  const unseen = lists.find(isForScreenReaders);
  if (unseen) return pressablesIn(parentOf(unseen) ?? unseen);
  const own = all.filter((option) => lists.some((list) => holds(list, option)));
  if (own.length || lists.length > 1) return own;
  // It does not say which list is its own: the one that has just opened, or else one that floats or follows it.
  const fresh = all.filter((option) => !shownEarlier.has(option));
  const isPopup = (/** @type {Element} */ at) =>
    at.previousElementSibling?.contains(element) ||
    (!holds(at, element) && /absolute|fixed/.test(getComputedStyle(at).position));
  return fresh.length ? fresh : all.filter((option) => climb(option, isPopup));
}

/**
 * The ref of the field that searches an open list, if the list does not show the option yet.
 * @param {number} id
 * @param {string} label
 */
export function searchRef(id, label) {
  const { element } = entryOf(id);
  const field = focused();
  if (!field || !takesText(field) || isReadOnly(field) || !field.matches('[role=combobox], [aria-autocomplete]'))
    return null;
  const lists = listsOf(element);
  const belongs = listsOf(field).some((part) => lists.some((list) => holds(list, part)));
  if (!belongs || theOption(shownOptions(element), nameOfOption, label).length) return null;
  return refOf(field);
}

const CHOSEN = '[aria-selected=true], [aria-checked=true]';

/**
 * Whether `option` is chosen in a list of several, so that a click would take it out again.
 * @param {Element} option
 * @param {Element} box What opens the list, or the list itself.
 */
function isTaken(option, box) {
  const list = option.closest('[role=listbox], [role=menu]');
  const marked = option.matches(CHOSEN);
  const hasChosenClass = /\w--?selected(?:\s|$)/.test(option.getAttribute('class') ?? '');
  if (!roleOf(option)) return marked || hasChosenClass;
  if (marked && list?.role === 'listbox' && list.querySelectorAll(CHOSEN).length > 1) return true;
  if (list?.ariaMultiSelectable !== 'true') return false;
  if (!marked || holds(box, list)) return marked || hasChosenClass;
  // Some popups mark the highlighted option as selected. One that is chosen also shows beside the box.
  const highlighted =
    option.matches('[class*=highlighted]') || referenced(focused() ?? box, 'aria-activedescendant')[0] === option;
  const match = matcher(nameOfOption(option));
  /** @param {import('./scan.js').Seen} seen */
  const namesIt = ({ element, text }) =>
    match(tidy(text)) >= Match.loosely && holds(parentOf(box) ?? box, element) && !holds(list, element);
  return !highlighted || flattened(scan(viewportBox())).some(namesIt);
}

/**
 * The ref of an option in the open list of a custom combobox.
 * @param {number} id
 * @param {string} label
 */
export function optionRef(id, label) {
  const entry = entryOf(id);
  const options = shownOptions(entry.element);
  const fitting = theOption(options, nameOfOption, label);
  if (fitting.length === 1) return { id: refOf(fitting[0]), taken: isTaken(fitting[0], entry.element) };
  const offered = options
    .slice(0, 40)
    .map((option) => quote(shorten(nameOfOption(option), 80)))
    .join(',');
  throw new Refusal(
    `${titleOf(entry)} shows ${fitting.length ? 'more than one' : 'no'} option ${quote(label)}. It shows ${offered || 'none'}.`,
    500,
  );
}
