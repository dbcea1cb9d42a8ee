// What the style sheets say about the whole document, so that a scan need not ask every element.
import { boxOf, elementsOf, overlap, parentOf, roomy, rootOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

/** Below this many elements, measuring them all is as quick as reading the style sheets. */
const SMALL_DOCUMENT = 400;
const allElements = document.getElementsByTagName('*');

export const isLargeDocument = () => allElements.length > 3000;

/**
 * The text of a `::before` or `::after`.
 * @param {Element} element
 * @param {string} pseudo
 */
export function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  const strings = content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, '').matchAll(/"((?:[^"\\]|\\.)*)"|\/.*/g);
  const unescape = (/** @type {string} */ _, /** @type {string} */ hex, /** @type {string} */ plain) =>
    plain ?? String.fromCodePoint(parseInt(hex, 16));
  const text = [...strings]
    .map((string) => (string[1] ?? '').replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, unescape))
    .join('');
  return text && style.display !== 'inline' ? ` ${text} ` : text;
}

/** @type {WeakMap<CSSStyleSheet, {rules: number, selectors: string[]}>} */
const sheetIndex = new WeakMap();

/**
 * Collects the selectors of the rules that take an element out of the flow.
 * @param {CSSRuleList} rules
 * @param {string[]} selectors
 */
function collectPositioned(rules, selectors, parent = ':root') {
  for (const rule of rules) {
    const { selectorText, style, cssRules, styleSheet } = /** @type {CSSStyleRule & CSSImportRule} */ (rule);
    const selector = selectorText?.replaceAll('&', `:is(${parent})`) ?? parent;
    if (style && /fixed|absolute|var/.test(style.position)) {
      const parts = selector.includes('(') ? [selector] : selector.split(', ');
      selectors.push(...parts.filter((part) => part.includes(', ') || !part.includes('::')));
    }
    const inner = cssRules ?? styleSheet?.cssRules;
    if (inner?.length) collectPositioned(inner, selectors, selector);
  }
  return selectors;
}

/** @returns {Element[] | undefined} Every element that may be out of the flow, if the sheets can be read. */
function positionedBySheets() {
  const selectors = new Set(['[style*="position"]', 'dialog', '[popover]']);
  try {
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) {
      let entry = sheetIndex.get(sheet);
      if (entry?.rules !== sheet.cssRules.length) {
        entry = { rules: sheet.cssRules.length, selectors: collectPositioned(sheet.cssRules, []) };
        sheetIndex.set(sheet, entry);
      }
      for (const selector of entry.selectors) selectors.add(selector);
    }
    return [...selectors].flatMap((selector) => [...document.querySelectorAll(selector)]);
  } catch {
    return undefined; // A sheet from another origin keeps its rules to itself.
  }
}

/**
 * Finds what is drawn in `view` although its ancestors lie outside: a banner fixed in a far footer.
 * @param {Box} view
 * @returns {(element: Element) => boolean} Whether an element outside the view holds such a thing.
 */
export function strayFinder(view) {
  /** @param {Element} element */
  const inView = (element) => roomy(overlap(boxOf(element), view));
  /** @type {(element: Element) => boolean} */
  const search = (element) => {
    return elementsOf(element).some((child) => inView(child) || search(child));
  };
  /** @type {Set<Element> | null | undefined} */
  let holders;
  const findHolders = () => {
    const positioned = allElements.length > SMALL_DOCUMENT && positionedBySheets();
    if (!positioned) return null;
    /** @type {Set<Element>} */
    const found = new Set();
    for (const stray of positioned) {
      if (!inView(stray)) continue;
      for (let at = parentOf(stray); at && !found.has(at); at = parentOf(at)) found.add(at);
    }
    return found;
  };
  return (element) => {
    if (holders === undefined) holders = findHolders();
    if (holders?.has(element)) return true;
    // The document's sheets say nothing about shadow trees.
    return (!holders || rootOf(element) !== undefined || !document.contains(element)) && search(element);
  };
}
