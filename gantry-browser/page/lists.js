// Finding an option in a list that the page draws for itself.
import { acceptChoice } from './accept.js';
import { theOption } from './choose.js';
import { boxOf, climb, focused, holds, parentOf, queryDeep, referenced, viewportBox, widthOf } from './dom.js';
import { Index } from './find.js';
import { controlName } from './names.js';
import { entryOf, refOf, titleOf } from './refs.js';
import { roleOf, takesText } from './roles.js';
import { allInView } from './scan.js';
import { styleOf } from './styles.js';
import { Match, Refusal, matcher, quote, shorten, tidy } from './text.js';
import { isReadOnly, shownValue } from './values.js';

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

/** The choice under way: what its box and the whole view showed before it, and the option. */
let choice = { shown: '', view: '', label: '', option: /** @type {Element | undefined} */ (undefined) };

/** The texts in view, apart from those of options. */
const textsBesideOptions = () =>
  new Index(undefined, viewportBox()).texts.flatMap(({ element, text }) =>
    element.closest('[role=option]') ? [] : text,
  );

/**
 * What a list's box shows. The field that searches a list stands beside its choice.
 * @param {Element} box
 */
function shownByBox(box) {
  let holder = box;
  for (let left = takesText(box) ? 2 : 0; left > 0 && !holder.textContent.trim(); left--)
    holder = parentOf(holder) ?? holder;
  return shownValue(box) || tidy(holder.textContent);
}

/**
 * Notes what shows before a list is opened or searched.
 * @param {number} id
 */
export function noteOptions(id) {
  shownEarlier = new WeakSet(allOptions());
  choice = {
    shown: shownByBox(entryOf(id).element),
    view: textsBesideOptions().join('\n'),
    label: '',
    option: undefined,
  };
}

/**
 * Whether `list` is a stand-in with no size, beside options that are drawn without roles.
 * @param {Element} list
 */
const isForScreenReaders = (list) =>
  list.role === 'listbox' && list.checkVisibility() && widthOf(boxOf(list)) < 2 && styleOf(list).overflow === 'hidden';

/** @param {Element} popup */
const pressablesIn = (popup) =>
  allInView().flatMap(({ element, role, pressable }) =>
    (pressable || role === 'button') && holds(popup, element) ? element : [],
  );

/**
 * The options in the open list of a custom combobox.
 * @param {Element} element
 */
function shownOptions(element) {
  const lists = listsOf(element);
  const unseen = lists.find(isForScreenReaders);
  const popup = unseen && parentOf(unseen);
  if (popup && !holds(popup, element)) return pressablesIn(popup);
  const all = allOptions();
  const own = all.filter((option) => lists.some((list) => holds(list, option)));
  if (own.length) return own;
  if (lists.length > 1) return lists.slice(1).flatMap(pressablesIn);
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
  const hasChosenClass = /\w(?<!-not|-un)--?selected(?:\s|$)/.test(option.getAttribute('class') ?? '');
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
  return !highlighted || allInView().some(namesIt);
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
  if (fitting.length === 1) {
    const [option] = fitting;
    Object.assign(choice, { option, label: nameOfOption(option) });
    return { id: refOf(option), taken: isTaken(option, entry.element) };
  }
  const offered = options
    .slice(0, 40)
    .map((option) => quote(shorten(nameOfOption(option), 80)))
    .join(',');
  throw new Refusal(
    `${titleOf(entry)} shows ${fitting.length ? 'more than one' : 'no'} option ${quote(label)}. It shows ${offered || 'none'}.`,
    500,
  );
}

/**
 * Reads a choice back. A menu's button need not show one, so only a combobox or a list can fail this.
 * @param {number} id
 * @returns {{fault?: string, remark?: string}}
 */
export function unchosen(id) {
  const entry = entryOf(id);
  const { element } = entry;
  const { option, label, shown, view } = choice;
  if (!option || !element.checkVisibility() || !acceptChoice(entry, { was: shown, now: label })) return {};
  const role = roleOf(element);
  // A box may show a short form of its choice.
  const isAlike = Math.max(matcher(shown)(label), matcher(label)(shown)) >= Match.words;
  const showsOther = role === 'combobox' && shown && shown === shownByBox(element) && !isAlike;
  const passedOver = role === 'listbox' && option.ariaSelected === 'false' && holds(element, option);
  if (!(showsOther || passedOver) || option.matches(CHOSEN) || isTaken(option, element)) return {};
  const outcome = `${titleOf(entry)} does not show ${quote(shorten(label, 80))} as chosen`;
  // Some lists pass a choice on, as a tag or a command, and go back to how they were.
  return textsBesideOptions().join('\n') === view
    ? { fault: `${outcome}, and nothing else has changed.` }
    : { remark: `${outcome}.` };
}
