// What a control holds and the state it is in. Passwords and secrets stop here.
import { climb, focused, holds } from './dom.js';
import { hasInk } from './paint.js';
import { isEditor } from './roles.js';
import { segmentedText, segmentsOf } from './segments.js';
import { styleOf } from './styles.js';
import { essence, quote, shorten, tidy } from './text.js';

const MOST_VALUE_CHARS = 1000;
const MOST_OPTIONS = 10;
const DISABLED = '[aria-disabled=true], :disabled:not(fieldset)';

/**
 * Fields that were once seen to be passwords, so that "show password" reveals nothing.
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();
/**
 * The latest of them. A page may show a password by putting another field in its place.
 * @type {{other: HTMLInputElement, parent: Node | null}[]}
 */
let latestPasswordFields = [];

/** @param {HTMLInputElement} field */
const namesOf = ({ id, name, ariaLabel, placeholder }) => [id, name, ariaLabel, placeholder].filter(Boolean);

/** @param {HTMLInputElement} field */
const standsInForPassword = (field) =>
  latestPasswordFields.some(
    ({ other, parent }) =>
      field.value !== '' &&
      other.value === field.value &&
      !other.checkVisibility() &&
      (parent === field.parentNode ||
        !namesOf(field).length ||
        namesOf(other).some((name) => namesOf(field).includes(name))),
  );

/**
 * Fields that a secret was typed into, with what to show in its place.
 * @type {WeakMap<Element, string>}
 */
export const secretFields = new WeakMap();

/**
 * The letters and digits of each secret typed into this document, with what to show in its place.
 * @type {Map<string, string>}
 */
export const typedSecrets = new Map();

/** @param {Element} element */
export function isPassword(element) {
  if (passwordFields.has(element)) return true;
  const masked =
    (element instanceof HTMLInputElement &&
      (element.type === 'password' || /-password/.test(element.autocomplete) || standsInForPassword(element))) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue('-webkit-text-security'));
  if (masked) passwordFields.add(element);
  if (masked && element instanceof HTMLInputElement)
    latestPasswordFields = [...latestPasswordFields.slice(-9), { other: element, parent: element.parentNode }];
  return masked;
}

/**
 * What a field really holds. Never for output.
 * @param {Element} element
 */
export function rawValue(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (isEditor(element)) return /** @type {HTMLElement} */ (element).innerText.replace(/\n$/, '');
  const segmented = segmentedText(element);
  return /\d/.test(segmented) ? segmented : '';
}

/**
 * What to show for a field that holds a secret, whole, reformatted or cut short.
 * @param {Element} element
 */
export function secretIn(element) {
  if (!typedSecrets.size || !rawValue(element)) return undefined;
  const held = essence(rawValue(element));
  const copy = [...typedSecrets].find(([secret]) => held.length >= 4 && secret.startsWith(held));
  return secretFields.get(element) ?? copy?.[1];
}

/**
 * A control's value as it may be shown. An editor's content is read as text, since parts can be hidden.
 * @param {Element} element
 */
export function shownValue(element, most = MOST_VALUE_CHARS) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return [...(element.files ?? [])].map((file) => file.name).join(', ');
    if (/^(button|checkbox|image|radio|reset|submit)$/.test(element.type)) return '';
  }
  if (isEditor(element)) return secretIn(element) ?? '';
  const raw = rawValue(element);
  if (raw && !hasInk(getComputedStyle(element))) return '';
  if (raw) return secretIn(element) ?? (isPassword(element) ? '••••' : shorten(raw, most));
  if (element instanceof HTMLProgressElement && element.position >= 0) return `${Math.round(element.position * 100)}%`;
  if (element instanceof HTMLMeterElement) return String(element.value);
  return tidy(element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow'));
}

/** @param {Element} element */
export const isDisabled = (element) => climb(element, (at) => at.matches(DISABLED)) !== null;

/** @param {Element} element */
export const isReadOnly = (element) =>
  /** @type {HTMLInputElement} */ (element).readOnly === true ||
  (segmentsOf(element)[0] ?? element).ariaReadOnly === 'true';

/**
 * Whether the page has put `element` out of reach with `inert`, which need not change how it looks.
 * @param {Element} element
 */
export const isInert = (element) => styleOf(element).getPropertyValue('interactivity') === 'inert';

/**
 * The state that a checkbox and its `aria-checked` last agreed on. Pages keep only one of the two current.
 * @type {WeakMap<Element, boolean>}
 */
const agreedStates = new WeakMap();

/** @param {Element} element */
export function checkedState(element) {
  if (!(element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))) return element.ariaChecked;
  if (element.indeterminate) return 'mixed';
  const { checked, ariaChecked } = element;
  if (ariaChecked === String(checked)) agreedStates.set(element, checked);
  else if (ariaChecked === String(!checked) && agreedStates.has(element)) return String(!agreedStates.get(element));
  return String(checked);
}

/** @param {Element} element */
export function expandedState(element) {
  const details = element.localName === 'summary' && element.parentElement;
  return details ? String(details.hasAttribute('open')) : element.ariaExpanded;
}

/** @param {string} label */
const listed = (label) => quote(shorten(tidy(label), 80));

/** @type {(count: number, most: number) => string} */
const leftOut = (count, most) => (count > most ? `,+${count - most}` : '');

/**
 * A list's options, in their groups: `"None","Fruit":["Fig","Plum"]`.
 * @param {HTMLSelectElement} select
 * @param {number} most
 */
export function optionList(select, most) {
  const offered = [...select.options].filter((option) => !option.matches(':disabled') && isOffered(option));
  const groups = offered.slice(0, most).map((option) => option.closest('optgroup'));
  const labels = groups.map((group, i) => {
    const opens = group && group !== groups[i - 1] ? `${listed(group.label)}:[` : '';
    return opens + listed(offered[i].label) + (group && group !== groups[i + 1] ? ']' : '');
  });
  return labels.join(',') + leftOut(offered.length, most);
}

/**
 * The options of a text field's `<datalist>`.
 * @param {Element} element
 */
export const suggestionsOf = (element) =>
  element instanceof HTMLInputElement && element.list && element.type !== 'range'
    ? [...element.list.options].filter((option) => option.value && !option.disabled)
    : [];

/**
 * Each suggestion's value, and its label where that says more: `"LHR"("Heathrow"),"Oslo"`.
 * @param {HTMLOptionElement[]} options
 * @param {number} most
 */
export function suggestionList(options, most) {
  const labels = options
    .slice(0, most)
    .map(({ value, label }) => listed(value) + (tidy(label) && label !== value ? `(${listed(label)})` : ''));
  return labels.join(',') + leftOut(options.length, most);
}

/** @param {Element} element */
const isCurrent = (element) => Boolean(element.ariaCurrent) && element.ariaCurrent !== 'false';

/**
 * The words that follow the name of something that is not a control, such as a grid's cell or header.
 * @param {Element} element
 */
export function marksOf(element) {
  const opens = element.ariaHasPopup && element.ariaHasPopup !== 'false';
  return wordsFor({
    selected: element.ariaSelected === 'true',
    current: isCurrent(element),
    ascending: element.ariaSort === 'ascending',
    descending: element.ariaSort === 'descending',
    expanded: element.ariaExpanded === 'true',
    collapsed: element.ariaExpanded ? element.ariaExpanded === 'false' : Boolean(opens),
    focused: element.matches(':focus:is(td, th, [role=gridcell], [role=columnheader], [role=rowheader], [role=row])'),
  });
}

/** @param {Record<string, boolean>} flags */
const wordsFor = (flags) => Object.keys(flags).filter((flag) => flags[flag]);

/** @param {HTMLOptionElement} option */
export const isOffered = (option) =>
  !option.closest('option[hidden], optgroup[hidden]') && getComputedStyle(option).display !== 'none';

/**
 * The words that follow a control's name on its line.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
export function statesOf(element, role, name) {
  if (role === 'link' && !element.matches('[aria-disabled=true], [aria-expanded]'))
    return isCurrent(element) ? ['current'] : [];
  const states = [];
  const value = shownValue(element);
  const placeholder = tidy(element.getAttribute('placeholder'));
  const hint = placeholder && hasInk(getComputedStyle(element, '::placeholder')) ? placeholder : segmentedText(element);
  if (value) states.push(`value=${quote(value)}`);
  else if (hint && hint !== name) states.push(`placeholder=${quote(shorten(hint, 200))}`);
  if (element instanceof HTMLSelectElement && role === 'combobox' && element.length > 1) {
    states.push(`options=${optionList(element, MOST_OPTIONS)}`);
  }
  const group = element.localName === 'option' && element.closest('optgroup');
  if (group) states.push(`group=${listed(group.label)}`);
  if (element instanceof HTMLInputElement) {
    const suggested = suggestionList(suggestionsOf(element), MOST_OPTIONS);
    if (suggested) states.push(`suggests=${suggested}`);
    if (element.type === 'file' || element.type === 'password') states.push(element.type);
    if (element.type === 'range') states.push(`range=${Number(element.min)}..${Number(element.max || 100)}`);
  }
  const checked = checkedState(element);
  const expanded = expandedState(element);
  const flags = {
    multiline: element.ariaMultiLine ? element.ariaMultiLine === 'true' : element.localName === 'textarea',
    current: isCurrent(element),
    checked: checked === 'true',
    mixed: checked === 'mixed',
    pressed: element.ariaPressed === 'true',
    selected: element instanceof HTMLOptionElement ? element.selected : element.ariaSelected === 'true',
    expanded: expanded === 'true',
    collapsed: expanded === 'false',
    disabled: isDisabled(element),
    readonly: isReadOnly(element),
    required: !value && (element.hasAttribute('required') || element.ariaRequired === 'true'),
    invalid: element.ariaInvalid === 'true' || element.matches(':user-invalid'),
    focused:
      !/^(button|checkbox|link|switch)$/.test(role) &&
      (element === focused() || (segmentsOf(element).length > 0 && holds(element, focused()))),
  };
  states.push(...wordsFor(flags));
  if (element.matches(':user-invalid:focus') && !isPassword(element) && !secretIn(element)) {
    states.push(quote(/** @type {HTMLInputElement} */ (element).validationMessage));
  }
  return states;
}
