// What the style sheets say about the whole document, so that a scan need not ask every element.
import { oncePerTask } from './bridge.js';

/**
 * @typedef {object} Selectors
 * @property {string[]} placed Of elements that may be drawn far from their parents.
 * @property {CSSRuleList[]} lists The lists of rules that were read.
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
 * Whether a rule can take an element up or down the page. With no offset, an absolute one stays by its parent.
 * @param {CSSStyleDeclaration} style
 */
function places(style) {
  const { position } = style;
  if (!position) return Boolean(style.top || style.bottom);
  if (position !== 'absolute' && position !== 'sticky') return /fixed|var/.test(position);
  return style.length === 1 || /(?:^|; )(?:top|bottom|inset(?!-inline)[\w-]*|position-area):/.test(style.cssText);
}

/**
 * @param {CSSRuleList} rules
 * @param {Selectors} found
 */
function collectSelectors(rules, found, parent = ':root') {
  found.lists.push(rules);
  for (const rule of rules) {
    const { selectorText, style, cssRules, styleSheet } = /** @type {CSSStyleRule & CSSImportRule} */ (rule);
    const selector = selectorText?.replaceAll('&', `:is(${parent})`) ?? parent;
    if (style && !('keyText' in rule) && places(style)) {
      const parts = selector.includes('(') ? [selector] : selector.split(', ');
      found.placed.push(...parts.filter((part) => part.includes(', ') || !part.includes('::')));
    }
    if (selector.includes('::') && /"[^"]|attr|var/.test(style?.content.replace(/url\(".*?"\)/g, '') ?? '')) {
      found.generating.push(selector.replace(/(^|[\s>+~])(?=::)/g, '$1*').replace(/::[\w-]+/g, ''));
    }
    const inner = cssRules ?? styleSheet?.cssRules;
    if (inner && (inner.length || !selectorText)) collectSelectors(inner, found, selector);
  }
  return found;
}

/** @type {WeakMap<CSSStyleSheet, Selectors & {count: number, last: CSSRule | undefined}>} */
const sheetIndex = new WeakMap();

/** @param {CSSRuleList[]} lists */
const countRules = (lists) => lists.reduce((count, list) => count + list.length, 0);

/**
 * Scripts add rules at any depth, and replace them all.
 * @param {CSSStyleSheet} sheet
 */
function selectorsOf(sheet) {
  const rules = sheet.cssRules;
  const last = rules[rules.length - 1];
  const known = sheetIndex.get(sheet);
  if (known && known.last === last && known.count === countRules(known.lists)) return known;
  const found = collectSelectors(rules, { placed: [], lists: [], generating: [] });
  sheetIndex.set(sheet, { ...found, count: countRules(found.lists), last });
  return found;
}

/** @returns {{placed: Set<string>, generating: string} | null} Null if a sheet cannot be read. */
function readSheets() {
  try {
    const all = [...document.styleSheets, ...document.adoptedStyleSheets].map(selectorsOf);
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
