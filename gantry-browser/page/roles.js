// Roles, as Chromium's accessibility tree gives them.
import { listening } from './bridge.js';
import { dateOrder, isSegment, segmentsOf } from './segments.js';

/** @param {string} list */
export const wordSet = (list) => new Set(list.split(' '));

/** Roles that hold a value, and are named by a label and not by their content. */
export const FIELD_ROLES = wordSet('textbox searchbox combobox spinbutton slider listbox date time datetime color');

/** Roles that can be acted on. */
export const CONTROL_ROLES = new Set([
  ...FIELD_ROLES,
  ...wordSet('button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem'),
]);

const OTHER_ROLES = wordSet(
  'alert alertdialog dialog heading img row listitem cell gridcell columnheader rowheader progressbar meter ' +
    'menu tablist tree grid table radiogroup group region navigation status application article',
);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button',
  checkbox: 'checkbox',
  color: 'color',
  date: 'date',
  'datetime-local': 'datetime',
  file: 'button',
  image: 'button',
  month: 'datetime',
  number: 'spinbutton',
  radio: 'radio',
  range: 'slider',
  reset: 'button',
  search: 'searchbox',
  submit: 'button',
  time: 'time',
  week: 'datetime',
};

const TAG_ROLES = new Map([
  ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => /** @type {[string, string]} */ ([tag, 'heading'])),
  ...Object.entries({
    button: 'button',
    canvas: 'canvas',
    dialog: 'dialog',
    embed: 'embed',
    frame: 'frame',
    iframe: 'frame',
    img: 'img',
    li: 'listitem',
    meter: 'meter',
    object: 'embed',
    option: 'option',
    progress: 'progressbar',
    td: 'cell',
    textarea: 'textbox',
    th: 'cell',
    tr: 'row',
    video: 'video',
    audio: 'audio',
  }),
]);

/** @param {Element} element */
function nativeRole(element) {
  const tag = element.localName;
  if (tag === 'a' || tag === 'area') {
    return ['href', 'xlink:href', 'onclick'].some((name) => element.hasAttribute(name)) || listening.has(element)
      ? 'link'
      : '';
  }
  if (tag === 'summary') return element.parentElement?.localName === 'details' ? 'button' : '';
  if (element instanceof HTMLInputElement) return element.list ? 'combobox' : (INPUT_ROLES[element.type] ?? 'textbox');
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (element instanceof HTMLObjectElement && element.contentWindow) return 'frame';
  return TAG_ROLES.get(tag) ?? (isEditor(element) ? 'textbox' : '');
}

/**
 * Whether `element` is the outermost element of a rich text editor.
 * @param {Element} element
 */
export const isEditor = (element) =>
  (element.hasAttribute('contenteditable') || element.localName === 'body') &&
  /** @type {HTMLElement} */ (element).isContentEditable &&
  (element.localName === 'body' || !element.parentElement?.isContentEditable);

/**
 * @param {Element} element
 * @returns {string} The empty string for an element whose role does not matter here.
 */
export function roleOf(element) {
  const native = nativeRole(element);
  const declared = element.getAttribute('role');
  if (!declared || native === 'frame' || native === 'canvas') return native;
  if (declared === 'spinbutton' && isSegment(element)) return '';
  const segments = declared === 'group' ? segmentsOf(element) : [];
  if (segments.length) return dateOrder(segments) ? 'date' : 'textbox';
  for (const role of declared.toLowerCase().split(/\s+/)) {
    if (CONTROL_ROLES.has(role)) return role;
    if (CONTROL_ROLES.has(native)) continue;
    if (OTHER_ROLES.has(role)) return role;
    if (role === 'image') return 'img';
    if (role === 'none' || role === 'presentation') return '';
  }
  return native;
}

/** @param {Element} element */
export const isControl = (element) => CONTROL_ROLES.has(roleOf(element));

/**
 * Whether text can be typed into `element`, were it enabled.
 * @param {Element} element
 * @returns {element is HTMLElement}
 */
export function takesText(element) {
  if (element instanceof HTMLInputElement)
    return !/^(button|checkbox|file|hidden|image|radio|reset|submit)$/.test(element.type);
  return element instanceof HTMLTextAreaElement || isEditor(element) || segmentsOf(element).length > 0;
}

/**
 * The combobox that a script such as Select2 draws just after a `<select>` that it has hidden.
 * @param {Element} element
 */
export const standInFor = (element) =>
  element.matches('select[aria-hidden=true]') ? element.nextElementSibling?.querySelector('[role=combobox]') : null;
