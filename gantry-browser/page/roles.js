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

const FIXED_ROLES = {
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, 'heading'])),
  audio: 'audio',
  button: 'button',
  canvas: 'canvas',
  dialog: 'dialog',
  embed: 'embed',
  frame: 'frame',
  iframe: 'frame',
  img: 'img',
  li: 'listitem',
  meter: 'meter',
  option: 'option',
  progress: 'progressbar',
  td: 'cell',
  textarea: 'textbox',
  th: 'cell',
  tr: 'row',
  video: 'video',
};

/** @param {Element} link */
const linkRole = (link) =>
  link.hasAttribute('href') || link.hasAttribute('xlink:href') || link.hasAttribute('onclick') || listening.has(link)
    ? 'link'
    : '';

/** @param {Element} element */
const editorRole = (element) => (isEditor(element) ? 'textbox' : '');

/** @type {Record<string, (element: any) => string>} */
const VARYING_ROLES = {
  a: linkRole,
  area: linkRole,
  body: editorRole,
  input: (input) => (input.list ? 'combobox' : (INPUT_ROLES[input.type] ?? 'textbox')),
  object: (object) => (object.contentWindow ? 'frame' : 'embed'),
  select: (select) => (select.multiple || select.size > 1 ? 'listbox' : 'combobox'),
  summary: (summary) => (summary.parentElement?.localName === 'details' ? 'button' : ''),
};

const TAG_ROLES = new Map(
  /** @type {[string, string | typeof linkRole][]} */ (Object.entries({ ...FIXED_ROLES, ...VARYING_ROLES })),
);

/** An element without these has the role of its tag. */
export const ROLE_ATTRIBUTES = '[role], [contenteditable]';

/**
 * @param {Element} element
 * @param {string} tag
 * @returns {string | undefined}
 */
export function roleOfTag(element, tag) {
  const role = TAG_ROLES.get(tag);
  return typeof role === 'function' ? role(element) : role;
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
  const native = roleOfTag(element, element.localName) ?? editorRole(element);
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
