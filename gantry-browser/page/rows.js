// The text around a target that says which of several look-alikes it is, and whether that still holds.
import { childrenOf, climb, isElement, isShadowedForm, isTextNode, nextOf, parentOf, rootOf } from './dom.js';
import { isEditor, wordSet } from './roles.js';
import { tidy } from './text.js';
import { isPassword } from './values.js';

/**
 * Texts here are as in the document, hidden ones too. They are compared, and never shown.
 * @typedef {object} Surroundings
 * @property {Element | null} row
 * @property {string[]} texts The row's texts, in order.
 * @property {string[][]} peers The texts of the rows around it.
 * @property {string[]} captions The heading above, and the text that leads the enclosing card or dialog.
 * @property {boolean} [asks] The target answers a dialog's question.
 */

const MOST_TEXTS = 24;
const PEERS_EACH_SIDE = 4;
const ROW = 'tr, li, article, [role=row], [role=listitem], [role=article]';
const CELL = 'td, th, [role=cell], [role=gridcell]';
const HEADING = 'h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]';
export const DIALOG = 'dialog, [role=dialog], [role=alertdialog]';
const WITHOUT_TEXTS = wordSet('script style select textarea');
const NOT_A_CAPTION = 'a, button, label, [role=button], [role=status], [role=alert], [role=timer], [aria-live], output';

/**
 * @param {Node} node
 * @param {string[]} texts
 */
function collectTexts(node, texts) {
  if (isTextNode(node)) {
    const text = tidy(node.data.slice(0, 300));
    if (text) texts.push(text);
  }
  if (!isElement(node) || isShadowedForm(node)) return texts;
  const tag = node.localName;
  if (tag === 'input' && node instanceof HTMLInputElement) {
    if (node.value && /^(text|email|url|tel|submit|button)$/.test(node.type) && !isPassword(node))
      texts.push(node.value);
  } else if (tag === 'img' && node instanceof HTMLImageElement) {
    if (node.alt) texts.push(node.alt);
  } else if (tag === 'slot' || rootOf(node)) {
    for (const child of childrenOf(node)) if (texts.length < MOST_TEXTS) collectTexts(child, texts);
  } else if (!WITHOUT_TEXTS.has(tag)) {
    let child = /** @type {Node | null} */ (node.firstChild);
    for (; child && texts.length < MOST_TEXTS; child = nextOf(child)) collectTexts(child, texts);
  }
  return texts;
}

/**
 * The runs of siblings that stand for rows where a list has no element for each: `name [x] name [x]`.
 * @param {Element} control
 * @returns {{own: Node[], others: Node[][]} | undefined}
 */
export function flatRows(control) {
  // The cell, or the table row, that holds nothing but the control stands in the run for it.
  let target = control;
  for (
    let up = parentOf(target);
    up?.childElementCount === 1 && up.textContent?.trim() === control.textContent?.trim();
    up = parentOf(up)
  )
    target = up;
  const parent = target.parentElement;
  if (
    !parent ||
    isShadowedForm(parent) ||
    parent.childElementCount < 2 ||
    parent.childElementCount > 2000 ||
    (target === control && control.localName === 'a')
  )
    return undefined;
  const label = target.textContent;
  const isTwin = (/** @type {Node} */ node) =>
    node instanceof Element &&
    node.localName === target.localName &&
    node.className === target.className &&
    node.textContent === label;
  if (!label || ![...parent.children].some((child) => child !== target && isTwin(child))) return undefined;
  const nodes = [...parent.childNodes].filter(
    (node) => node.nodeType !== Node.COMMENT_NODE && node.textContent?.trim(),
  );
  const leads = isTwin(nodes[0]);
  /** @type {Node[][]} */
  const runs = [[]];
  for (const node of leads ? nodes.reverse() : nodes) {
    runs[runs.length - 1].push(node);
    if (isTwin(node)) runs.push([]);
  }
  const at = runs.findIndex((run) => run.includes(target));
  if (at < 0 || runs[at].length < 2) return undefined;
  const near = runs.slice(Math.max(0, at - PEERS_EACH_SIDE), at + PEERS_EACH_SIDE + 1);
  return { own: runs[at], others: near.filter((run) => run !== runs[at] && run.length) };
}

/**
 * The class that says what an element is: its first, unless a toolkit gives that one to everything.
 * @param {Element} element
 */
function kindOf(element) {
  const first = element.classList[0];
  const parent = first ? parentOf(element) : null;
  if (!parent || parent.classList[0] !== first || parentOf(parent)?.classList[0] !== first) return first;
  return [...element.classList].find((name) => !parent.classList.contains(name)) ?? first;
}

/**
 * What holds `element`, short of its row.
 * @param {Element} element
 * @param {Surroundings} around
 */
export function holdersOf(element, { row, texts }) {
  const holders = [];
  const rowless = !row && texts.length > 0;
  if (row === element || rowless) return [];
  for (let at = parentOf(element); at && at !== row; at = parentOf(at)) holders.push(at);
  return holders;
}

/**
 * Whether `element` has left one of its holders for another of the same kind, as the one toolbar of a
 * notebook goes from cell to cell. No text of a row tells of that, since only one has the toolbar.
 * @param {Element[] | undefined} holders
 * @param {Element} element
 */
export const changedHands = (holders, element) =>
  holders?.some((holder) => {
    const kind = holder.isConnected && !holder.contains(element) && kindOf(holder);
    const next = kind && climb(element, (at) => at.parentNode === holder.parentNode);
    return next && next !== holder && kindOf(next) === kind && holder.checkVisibility();
  });

/** Reads surroundings, and remembers what it read for as long as the page stands still. */
export class RowReader {
  constructor() {
    /** @type {Map<Element, string[]>} */
    this.known = new Map();
    /** @type {Map<Element, string>} */
    this.headings = new Map();
    /** @type {Map<Element, Element[]>} */
    this.neighbours = new Map();
  }

  /** @param {Element} element */
  texts(element) {
    let texts = this.known.get(element);
    if (!texts) this.known.set(element, (texts = collectTexts(element, [])));
    return texts;
  }

  /** @param {Element} row */
  peersOf(row) {
    let peers = this.neighbours.get(row);
    if (peers) return peers;
    peers = [];
    for (const side of /** @type {const} */ (['previousElementSibling', 'nextElementSibling'])) {
      let peer = row[side];
      for (let left = PEERS_EACH_SIDE; peer && left > 0; left--, peer = peer[side]) {
        if (peer.localName === row.localName) peers.push(peer);
      }
    }
    this.neighbours.set(row, peers);
    return peers;
  }

  /**
   * Whether `element` is one of a series, each with something like `target` in it.
   * @param {Element} element
   * @param {Element} target
   */
  isRow(element, target) {
    if (element.matches(ROW)) return true;
    if (element.matches(CELL)) return false;
    const kind = kindOf(element);
    const [label] = this.texts(target);
    return this.peersOf(element).some((peer) => {
      if (kind && kindOf(peer) === kind)
        return element === target || !!(rootOf(peer) ?? peer).querySelector(target.localName);
      if (label)
        return (
          (element === target || peer.localName.includes('-') || !!peer.querySelector(target.localName)) &&
          this.texts(peer).includes(label)
        );
      return !kind && peer.childElementCount === element.childElementCount && !!peer.querySelector(target.localName);
    });
  }

  /**
   * The nearest row that says more than the target does.
   * @param {Element} target
   * @param {Element | null} from
   */
  rowOf(target, from) {
    const own = this.texts(target).length;
    for (let at = from, depth = 0; at && at !== document.body && depth < 10; at = parentOf(at), depth++) {
      if (at.matches(DIALOG)) break;
      if (this.isRow(at, target) && this.texts(at).length > (at === target ? 1 : own)) return at;
    }
    return null;
  }

  /**
   * The text of the nearest heading before `element`, outside its sibling rows.
   * @param {Element} element
   * @returns {string}
   */
  headingAbove(element) {
    let text = this.headings.get(element);
    if (text !== undefined) return text;
    let before = element.previousElementSibling;
    for (
      let left = 30;
      before && !isShadowedForm(before) && text === undefined && left > 0;
      left--, before = before.previousElementSibling
    ) {
      const isTitleBar =
        before.localName === 'header' && !before.querySelector('a, button') && this.texts(before).length <= 3;
      const heading =
        before.localName === 'header'
          ? (before.querySelector(HEADING) ?? (isTitleBar && before))
          : before.matches(HEADING) && before;
      text = heading ? this.texts(heading).join(' ') : this.headings.get(before);
    }
    const parent = parentOf(element);
    text ??= parent && !parent.matches(DIALOG) ? this.headingAbove(parent) : '';
    this.headings.set(element, text);
    return text;
  }

  /**
   * The header of the table column that `element` is in, without any mark of sorting.
   * @param {Element} element
   */
  columnOf(element) {
    const cell = element.closest('td');
    const header = cell?.closest('table')?.rows[0]?.cells[cell.cellIndex];
    return header?.localName === 'th'
      ? this.texts(header)
          .join(' ')
          .replace(/[^\p{L}\p{N}]+$/u, '')
      : '';
  }

  /**
   * The first texts of a list of details that stands just before `element`, or before its toolbar.
   * @param {Element} element
   */
  recordBefore(element) {
    const bar =
      element.previousElementSibling?.localName === element.localName ? element.previousElementSibling : element;
    const record = [bar.previousElementSibling, parentOf(element)?.previousElementSibling].find(
      (at) => at?.localName === 'dl',
    );
    return record ? this.texts(record).slice(0, 4) : [];
  }

  /**
   * The text that opens the smallest card around `element`: "Order 17" before a lone Refund button.
   * @param {Element} element
   */
  lead(element) {
    for (let at = element, depth = 0; depth < 3; depth++) {
      const parent = parentOf(at);
      if (!parent || parent === document.body) break;
      let first = parent.firstChild;
      for (
        let left = 6;
        first && first !== at && !isShadowedForm(first) && left > 0;
        left--, first = first.nextSibling
      ) {
        if (
          first instanceof Element &&
          (first.matches(NOT_A_CAPTION) ||
            (first.localName === at.localName && first.classList[0] === at.classList[0] && at.matches(ROW)))
        )
          continue;
        if (first instanceof Element && first.matches('input, select, textarea')) continue;
        const texts = first instanceof Element ? this.texts(first) : collectTexts(first, []);
        if (texts.length) return texts.length <= 4 ? texts.join(' ') : '';
      }
      at = parent;
    }
    return '';
  }

  /**
   * @param {Element} target
   * @param {boolean} mayBeRow Whether the target is plain content, which can be a row itself.
   * @returns {Surroundings}
   */
  read(target, mayBeRow) {
    const flat = flatRows(target);
    const textsOf = (/** @type {Node[]} */ run) => run.flatMap((node) => collectTexts(node, []));
    if (flat) return { row: null, texts: textsOf(flat.own), peers: flat.others.map(textsOf), captions: [] };
    const row = this.rowOf(target, mayBeRow ? target : parentOf(target));
    const captions = [this.headingAbove(row ?? target)];
    if (row) {
      const list = parentOf(row);
      const group = list && this.rowOf(target, parentOf(list));
      const [title] = group ? this.texts(group) : [];
      captions.push(list && title && title !== this.texts(list)[0] ? title : '');
      captions.push(this.columnOf(target));
      const typed = isEditor(target) || target instanceof HTMLInputElement ? this.texts(target) : [];
      const texts = typed.length ? this.texts(row).filter((text) => !typed.includes(text)) : this.texts(row);
      return { row, texts, peers: this.peersOf(row).map((peer) => this.texts(peer)), captions };
    }
    const dialog = target.closest(DIALOG);
    const message = dialog && !dialog.querySelector('input, select, textarea') ? this.texts(dialog).slice(0, 4) : [];
    captions.push(mayBeRow ? '' : this.lead(target), ...message, ...this.recordBefore(target));
    return { row: null, texts: [], peers: [], captions, asks: message.length > 0 };
  }
}
