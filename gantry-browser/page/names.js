// Accessible names, after the W3C computation and Chromium's reading of it.
import { FAINTEST, hasInk, opacityOf } from './paint.js';
import { boxOf, childrenOf, isElement, isTextNode, labelsOf, referenced } from './dom.js';
import { FIELD_ROLES, roleOf, standInFor } from './roles.js';
import { generatedText, mayGenerate, styleOf } from './styles.js';
import { tidy } from './text.js';
import { shownValue } from './values.js';

/**
 * @typedef {object} Naming
 * @property {Element} target The element being named, which is no part of its own label.
 * @property {boolean} referred Inside an `aria-labelledby` target, where references are not followed again.
 * @property {boolean} [seenOnly] Leaves out transparent text, which is no idiom for screen readers.
 * @property {boolean} hiddenToo Inside a label that is hidden itself.
 */

/**
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function contentName(element, naming) {
  const style = styleOf(element);
  const showsText = naming.hiddenToo || style.visibility === 'visible';
  let name = '';
  for (const child of childrenOf(element)) {
    if (isElement(child)) name += partName(child, naming);
    else if (isTextNode(child) && showsText) name += child.data;
  }
  return showsText && mayGenerate(element)
    ? generatedText(element, '::before', true) + name + generatedText(element, '::after', true)
    : name;
}

/**
 * What `element` adds to the name of something that contains it.
 * @param {Element} element
 * @param {Naming} naming
 */
function partName(element, naming) {
  if (element === naming.target && !naming.referred) return ' ';
  if (/^(script|style|template|noscript|title|desc)$/.test(element.localName)) return '';
  if (element.localName === 'br') return ' ';
  const style = styleOf(element);
  const { display, visibility } = style;
  if (
    naming.seenOnly &&
    (opacityOf(style) < FAINTEST || (!element.childElementCount && element.textContent && !hasInk(style)))
  )
    return '';
  if (!naming.hiddenToo && (display === 'none' || element.ariaHidden === 'true')) return '';
  const role = roleOf(element);
  if (role === 'menu' || (role === 'group' && roleOf(naming.target) === 'treeitem')) return '';
  if (naming.hiddenToo || visibility === 'visible') {
    const isField = FIELD_ROLES.has(role) && element !== naming.target;
    const own = (isField && shownValue(element)) || givenName(element, naming);
    if (own || element.matches('input, select, textarea')) return ` ${own} `;
  }
  const content = contentName(element, naming);
  if (!content.trim() && element.matches('img, svg, [role], a')) return ` ${element.getAttribute('title') ?? ''} `;
  return display === 'inline' || display === 'contents' ? content : ` ${content} `;
}

/**
 * The labels of the hidden `<select>` that `element` stands in for, which are what a person sees beside it.
 * @param {Element} element
 */
function borrowedLabels(element) {
  if (element.role !== 'combobox') return [];
  const select = element.closest('select + *')?.previousElementSibling;
  return select && standInFor(select) === element ? labelsOf(select) : [];
}

/**
 * The name that the author gave through attributes and labels, if any.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function givenName(element, naming) {
  const borrowed = element === naming.target && !naming.referred ? borrowedLabels(element) : [];
  if (borrowed.length) return borrowed.map((label) => partName(label, naming)).join(' ');
  if (!naming.referred && element.hasAttribute('aria-labelledby')) {
    const parts = referenced(element, 'aria-labelledby').map((label) => {
      const hiddenToo = !label.checkVisibility({ visibilityProperty: true }) || label.ariaHidden === 'true';
      return partName(label, { target: element, referred: true, hiddenToo });
    });
    if (parts.join('').trim()) return parts.join(' ');
  }
  const label = element.getAttribute('aria-label');
  if (label?.trim()) return label;
  if (element === naming.target && !naming.referred) {
    const parts = labelsOf(element).map((each) => partName(each, naming));
    if (parts.join('').trim()) return parts.join(' ');
  }
  if (element instanceof HTMLInputElement) {
    const fallback = { submit: 'Submit', reset: 'Reset', button: '', image: element.title || 'Submit' }[element.type];
    if (element.type === 'image' && element.alt) return element.alt;
    return fallback === undefined ? '' : (element.getAttribute('value') ?? fallback);
  }
  if (element instanceof HTMLOptionElement) return element.label;
  if (element instanceof SVGElement) return element.querySelector(':scope > title')?.textContent ?? '';
  return element.localName === 'img' || element.localName === 'area' ? (element.getAttribute('alt') ?? '') : '';
}

/** @param {string} text */
const worded = (text) => (/\p{L}/u.test(text) ? tidy(text) : '');

/**
 * @param {Element} element
 * @param {boolean} fromContent Whether the element's role takes a name from what it contains.
 */
export function nameOf(element, fromContent) {
  const naming = { target: element, referred: false, hiddenToo: false };
  return (
    tidy(givenName(element, naming)) ||
    (fromContent &&
      (worded(contentName(element, { ...naming, seenOnly: true })) || tidy(contentName(element, naming)))) ||
    tidy(element.getAttribute('title')) ||
    tidy(element.getAttribute('placeholder') ?? element.getAttribute('aria-placeholder')) ||
    (element.matches('input[type=file]') ? 'Choose File' : '')
  );
}

/**
 * The header over a control in a table, which is all the label that many have.
 * @param {Element} control
 */
export function columnName(control) {
  const cell = control.closest('td');
  const header = cell?.closest('table')?.tHead?.rows[0]?.cells[cell.cellIndex];
  const inLine = header && cell && Math.abs(boxOf(header).left - boxOf(cell).left) < 2;
  return inLine && header.checkVisibility({ opacityProperty: true }) ? nameOf(header, true) : '';
}

/**
 * @param {Element} control
 * @param {string} role
 */
export const controlName = (control, role) => nameOf(control, !FIELD_ROLES.has(role));
