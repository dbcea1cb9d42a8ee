// What the style sheets say about the whole document, so that a scan need not ask every element.
import { oncePerTask } from './bridge.js';

/**
 * @typedef {object} Selectors
 * @property {string[]} placed Of elements that may be drawn far from their parents.
 * @property {string[]} generating Of elements that may have text in a `::before` or `::after`.
 */

const PLACED_WITHOUT_A_SHEET = ['[style*=position]', '[style*="top:"]', 'dialog', '[popover]'];

/** @type {WeakMap<Element, CSSStyleDeclaration>} */
const liveStyles = new WeakMap();

/**
 * An element's computed style. The object is live, and keeping it is cheaper than making another.
 * @param {Element} element
 */
export function styleOf(element) {
  let style = liveStyles.get(element);
  if (!style) liveStyles.set(element, (style = getComputedStyle(element)));
  return style;
}

/** @param {number} count */
export const hasMoreElementsThan = (count) => document.getElementsByTagName('*').item(count) !== null;

export const isLargeDocument = oncePerTask(() => hasMoreElementsThan(3000));

/**
 * @param {CSSRuleList} rules
 * @param {Selectors} found
 */
function collectSelectors(rules, found, parent = ':root') {
  for (const rule of rules) {
    const { selectorText, style, cssRules, styleSheet } = /** @type {CSSStyleRule & CSSImportRule} */ (rule);
    const selector = selectorText?.replaceAll('&', `:is(${parent})`) ?? parent;
    const position = style?.position;
    // With no offset, an absolute element stays by its parent, unless another utility class gives one.
    const offset = position === 'absolute' && (style.top || style.bottom || style.inset || style.length === 1);
    if (offset || (position && /fixed|var/.test(position))) {
      const parts = selector.includes('(') ? [selector] : selector.split(', ');
      found.placed.push(...parts.filter((part) => part.includes(', ') || !part.includes('::')));
    }
    if (selector.includes('::') && /"[^"]|attr|var/.test(style?.content.replace(/url\(".*?"\)/g, '') ?? '')) {
      found.generating.push(selector.replace(/(^|[\s>+~])(?=::)/g, '$1*').replace(/::[\w-]+/g, ''));
    }
    const inner = cssRules ?? styleSheet?.cssRules;
    if (inner?.length) collectSelectors(inner, found, selector);
  }
  return found;
}

/** @type {WeakMap<CSSStyleSheet, Selectors & {rules: number}>} */
const sheetIndex = new WeakMap();

/** @returns {{placed: Set<string>, generating: string} | null} Null if a sheet cannot be read. */
function readSheets() {
  try {
    const all = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => {
      let entry = sheetIndex.get(sheet);
      if (entry?.rules !== sheet.cssRules.length) {
        entry = { rules: sheet.cssRules.length, ...collectSelectors(sheet.cssRules, { placed: [], generating: [] }) };
        sheetIndex.set(sheet, entry);
      }
      return entry;
    });
    const placed = new Set([...PLACED_WITHOUT_A_SHEET, ...all.flatMap((entry) => entry.placed)]);
    return { placed, generating: `:is(${all.flatMap((entry) => entry.generating).join()})` };
  } catch {
    return null; // A sheet from another origin keeps its rules to itself.
  }
}

export const sheets = oncePerTask(readSheets);

/**
 * Whether `element` may have a `::before` or `::after` with text.
 * @param {Element} element
 * @param {boolean} [shadowed] Whether a shadow tree's sheets may style it.
 */
export function mayGenerate(element, shadowed = element.getRootNode() !== document || element.localName.includes('-')) {
  const generating = sheets()?.generating;
  return shadowed || !generating || (generating !== ':is()' && element.matches(generating));
}

/**
 * The text of a `::before` or `::after`.
 * @param {Element} element
 * @param {string} pseudo
 * @param {boolean} [spoken] Prefer the alternative text that follows a slash, as a name does.
 */
export function generatedText(element, pseudo, spoken = false) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  const parts = [...content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, '').matchAll(/"((?:[^"\\]|\\.)*)"|\//g)];
  const slash = parts.findIndex(([part]) => part === '/');
  const strings = slash < 0 ? parts : spoken ? parts.slice(slash + 1) : parts.slice(0, slash);
  /** @type {(escape: string, hex: string, plain?: string) => string} */
  const unescape = (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16));
  const text = strings.map((string) => string[1].replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, unescape)).join('');
  return text && style.display !== 'inline' ? ` ${text} ` : text;
}
