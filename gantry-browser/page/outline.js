// Turns what a scan saw into the nodes that are worth a line.
import { listening } from './bridge.js';
import { climb, elementsOf, heightOf, widthOf } from './dom.js';
import { showsOnlyAnIcon } from './hints.js';
import { LABELLED } from './kinds.js';
import { controlName, nameOf } from './names.js';
import { drawsSomething } from './paint.js';
import { CONTROL_ROLES, FIELD_ROLES, isEditor, takesText, wordSet } from './roles.js';
import { segmentsOf } from './segments.js';
import { Match, drawn, essence, matcher, tidy } from './text.js';

/** @typedef {import('./scan.js').Seen} Seen */

/**
 * @typedef {object} Item
 * @property {Seen} seen
 * @property {string} role
 * @property {string} name For text, the text.
 * @property {boolean} acts It gets a ref.
 * @property {Item[]} children
 */

const CELLS = wordSet('cell gridcell columnheader rowheader');

/** @param {Item} item */
export const isText = (item) => item.role === 'text' && !item.acts;

/**
 * @param {Item[]} items
 * @returns {boolean}
 */
const anyActs = (items) => items.some((item) => item.acts || anyActs(item.children));

/**
 * Joins the pieces of text that flow together.
 * @param {Seen[]} list
 */
export function joinRuns(list) {
  /** @type {Seen[]} */
  const joined = [];
  let isCopy = false;
  for (const seen of list) {
    let last = joined.at(-1);
    if (seen.role !== 'text' || last?.role !== 'text' || last.run !== seen.run) {
      joined.push(seen);
      isCopy = false;
      continue;
    }
    if (!isCopy) joined[joined.length - 1] = last = { ...last };
    isCopy = true;
    if (!last.text.trim()) last.element = seen.element;
    else if (last.element !== seen.element)
      last.element = climb(last.element, (at) => at.contains(seen.element)) ?? last.element;
    const bothStruck = last.text.endsWith('~~') && seen.text.startsWith('~~');
    last.text = bothStruck ? last.text.slice(0, -2) + seen.text.slice(2) : last.text + seen.text;
  }
  return joined;
}

/**
 * The empty lines before a line of a code editor, and its indentation. Both are part of the code.
 * @param {Seen} run
 */
export function lineStart({ element, preformatted, text }) {
  if (!preformatted || !(element instanceof HTMLElement) || !element.isContentEditable) return '';
  const line = climb(element, (at) => getComputedStyle(at).display !== 'inline');
  const [, indent, rest] = /^([ \t]*)(.*)/.exec(line?.textContent ?? '') ?? [];
  if (!line || !rest.startsWith(text.trim().split('\n')[0])) return '';
  const isEmptyLine = (/** @type {Element | null} */ at) =>
    at?.firstElementChild?.localName === 'br' && !at.textContent;
  let breaks = '';
  for (let at = line.previousElementSibling; at && isEmptyLine(at); at = at.previousElementSibling) breaks += '\n';
  return breaks + indent;
}

/** @param {Seen} run */
export const textOf = (run) =>
  run.preformatted
    ? drawn(run.text)
        .replace(/[^\S\n]+(?=\n)/g, '')
        .replace(/\u00a0/g, ' ')
        .trim()
    : tidy(run.text);

/**
 * Whether one listener on `element` serves a series of like children, each a choice of its own.
 * @param {Element} element
 */
function delegates(element) {
  const children = elementsOf(element);
  if (children.length === 1) return delegates(children[0]);
  const [first] = children;
  return (
    children.length > 1 &&
    children.every((child) => child.localName === first.localName && child.classList[0] === first.classList[0]) &&
    (children.length > 2 || first.matches('li, tr, [class]'))
  );
}

/**
 * Whether something empty is a menu's divider, a toolbar with no tools, or the drawing of a labelled control.
 * @param {Element} element
 */
const isFurniture = (element) =>
  element.matches('[role=toolbar], [role=menu] > :is([role=separator], [role=presentation], [role=none])') ||
  Boolean(element.closest('label')?.control?.matches('[type=checkbox], [type=radio]') && !nameOf(element, false));

/**
 * Whether `element` is one of a series that each listen for themselves, as the free hours of a calendar do.
 * @param {Element} element
 */
const isSlot = (element) =>
  listening.has(element) &&
  [element.previousElementSibling, element.nextElementSibling].some(
    (other) =>
      other &&
      listening.has(other) &&
      other.localName === element.localName &&
      other.classList[0] === element.classList[0],
  );

/**
 * @param {Item[]} items
 * @returns {Item[]}
 */
const controlsIn = (items) =>
  items.flatMap((item) => (CONTROL_ROLES.has(item.role) ? item : controlsIn(item.children)));

/**
 * @param {Seen} seen
 * @returns {Item[]}
 */
function pressableItems(seen) {
  const { element, role } = seen;
  const onlyListens = role === 'clickable' && getComputedStyle(element).cursor !== 'pointer';
  const rows = seen.children.filter((child) => child.role === 'listitem' || child.role === 'row');
  const delegating = onlyListens && (rows.length > 1 || delegates(element));
  const children = outline(seen.children, delegating);
  const label = nameOf(element, false);
  if (!children.length && role === 'clickable' && isFurniture(element)) return [];
  if (anyActs(children) && (delegating || (role === 'clickable' && !children.some(isText)))) return children;
  if (onlyListens && children.filter((child) => child.acts).length > 3) return children;
  if (delegating && children.length) return children.map((child) => ({ ...child, acts: true }));
  const isBlank = !label && !children.length && getComputedStyle(element).cursor === 'auto' && !drawsSomething(element);
  if (isBlank && !isSlot(element)) return [];
  const leads =
    children.length > 0 && (isText(children[0]) || children[0].role === 'img') && !children[0].children.length;
  const name = label || (leads ? children[0].name : '');
  const isSaid = leads && (children[0].name === name || matcher(children[0].name)(name) >= Match.words);
  const rest = isSaid ? children.slice(1) : children;
  return [{ seen, role, name, acts: true, children: rest }];
}

/**
 * @param {Seen} seen
 * @returns {Item}
 */
function controlItem(seen) {
  const { element, role } = seen;
  const isPlainLink = seen.worded && role === 'link' && element.localName === 'a' && !element.matches(LABELLED);
  const words = isPlainLink && tidy(element.textContent);
  if (words) return { seen, role, name: words, acts: true, children: [] };
  const name = controlName(element, role);
  const inner = segmentsOf(element).length ? controlsIn(outline(seen.children)) : outline(seen.children);
  const holdsText = FIELD_ROLES.has(role) || isEditor(element);
  /** @type {(item: Item) => Item[]} */
  const unsaid = (item) => {
    if (item.acts && item.role !== 'clickable') return [item];
    const isSaid = name ? name.includes(item.name) || essence(name).includes(essence(item.name)) : !item.name;
    if (isSaid) return item.children.flatMap(unsaid);
    // Of "1.1. Installation" on a link named "Installation", only the number is news.
    const adds = isText(item) && name && (item.name.startsWith(name) || item.name.endsWith(name));
    return [adds ? { ...item, name: item.name.replace(name, '').trim() } : item];
  };
  return { seen, role, name, acts: true, children: holdsText ? inner : inner.flatMap(unsaid) };
}

/**
 * @param {Seen} seen
 * @param {boolean} chosen An ancestor's listener serves it.
 * @returns {Item[]}
 */
function itemsOf(seen, chosen) {
  const { element, role } = seen;
  /** @type {(name: string, children: Item[], acts?: boolean) => Item[]} */
  const item = (name, children, acts = seen.pressable || seen.scrolls) => [{ seen, role, name, acts, children }];
  if (role === 'text') {
    const text = textOf(seen);
    return text ? item(lineStart(seen) + text, []) : [];
  }
  // What a list shows of its choice is plain text, whatever role it is given.
  if (role === 'textbox' && !takesText(element) && element.parentElement?.role === 'combobox')
    return outline(seen.children);
  if (CONTROL_ROLES.has(role)) return [controlItem(seen)];
  if (role === 'clickable' || role === 'draggable') return pressableItems(seen);
  const plain = !seen.pressable && !seen.scrolls;
  if (!plain && CELLS.has(role)) return pressableItems({ ...seen, role: seen.scrolls ? 'scrollable' : 'clickable' });
  const children = outline(seen.children, chosen && role === 'generic');
  if (CELLS.has(role)) {
    // An empty cell keeps its place, so that the others stay under their headers.
    if (children.length) return children;
    return [{ seen, role: showsOnlyAnIcon(element) ? 'img' : 'text', name: '', acts: false, children }];
  }
  if (role === 'row' || role === 'listitem') {
    while (children.length && isText(children[children.length - 1]) && !children[children.length - 1].name)
      children.pop();
    const acts = !plain || (chosen && !anyActs(children));
    if (!acts && children.length < 2) return children;
    const nests = children.some((child) => child.role === 'row' || child.role === 'listitem');
    const wraps = children[0]?.acts && children.slice(1).every((child) => child.role === 'menu');
    if (acts && wraps) return children;
    if (acts && !children.length) return item(nameOf(element, false), [], true);
    if (!acts && role === 'listitem' && !nests && !children.some(isText)) return children;
    if (!acts && role === 'listitem' && children.every((child) => isText(child) || child.role === 'link'))
      return children;
    return item('', children, acts);
  }
  if (role === 'heading') {
    if (!children.length) return [];
    return isText(children[0]) ? item(children[0].name, children.slice(1)) : item('', children);
  }
  const name = nameOf(element, false);
  if (role === 'generic') {
    const isIcon =
      name &&
      !children.length &&
      element.matches('svg, i, span') &&
      widthOf(seen.box) < 100 &&
      heightOf(seen.box) < 100;
    return isIcon ? [{ seen, role: 'img', name, acts: false, children }] : children;
  }
  // A scrollbar that the page draws for itself.
  if (role === 'scrollable' && !children.length && Math.min(widthOf(seen.box), heightOf(seen.box)) < 24) return [];
  if (role === 'img') return name || !plain ? item(name, children) : children;
  if (/^(frame|canvas|embed|video|audio)$/.test(role)) return item(name, children, true);
  return children.length || !plain || role === 'progressbar' || role === 'meter' ? item(name, children) : [];
}

/**
 * Whether a text says nothing that the line beside it does not.
 * @param {Item} text
 * @param {Item | undefined} other
 */
function repeats({ name, seen: { element } }, other) {
  if (!other?.acts) return false;
  if (other.role === 'link') {
    // A stop after a link, or a divider in a bar of links.
    return /^[.,;]$/.test(name)
      ? !element.closest('pre, code')
      : /^[|·•»›]$/.test(name) && !!element.closest('nav, footer, [role=navigation]');
  }
  const label = element.closest('label');
  if (label?.control === other.seen.element) return other.name.includes(name);
  return other.name === name && other.role !== 'button' && element.localName !== 'td';
}

/** @param {Element} element */
const isLabel = (element) =>
  element.closest('label') ||
  (element.id && element.parentElement?.querySelector(`[aria-labelledby~="${CSS.escape(element.id)}"]`));

/**
 * @param {Seen[]} list
 * @returns {Item[]}
 */
export function outline(list, chosen = false) {
  if (!list.length) return [];
  if (list.length === 1) return itemsOf(list[0], chosen);
  /** @type {Item[]} */
  const items = [];
  joinRuns(list).forEach((seen) => itemsOf(seen, chosen).forEach((item) => items.push(item)));
  const isWords = (/** @type {Item} */ item) =>
    isText(item) || (item.role === 'clickable' && !item.children.length && isLabel(item.seen.element));
  return items.filter(
    (item, i) => !(isWords(item) && item.name && (repeats(item, items[i + 1]) || repeats(item, items[i - 1]))),
  );
}
