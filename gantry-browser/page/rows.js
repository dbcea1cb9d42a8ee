// The text around a target that says which of several look-alikes it is, and whether that still holds.
import { Captions, DIALOG, ROW } from './captions.js';
import { isTitle, sameTexts } from './drift.js';
import { childrenOf, climb, isElement, isShadowedForm, isTextNode, nextOf, parentOf, rootOf } from './dom.js';
import { isEditor, takesText, wordSet } from './roles.js';
import { PEERS_EACH_SIDE, Runs, isBar } from './runs.js';
import { RowPieces } from './spans.js';
import { tidy } from './text.js';
import { isPassword } from './values.js';

/**
 * Texts here are as in the document, hidden ones too. They are compared, and never shown.
 * @typedef {object} Surroundings
 * @property {Element | null} row
 * @property {string[]} texts The row's texts, in order.
 * @property {string[][]} peers The texts of the rows around it.
 * @property {string[]} captions The heading above, and the text that leads the enclosing card or dialog.
 * @property {{element: Element, title: string}} [group] The row that holds the row's list.
 * @property {number} [buttons] How many the row has, with its links.
 * @property {boolean} [asks] The target answers a dialog's question.
 */

const MOST_TEXTS = 24;
const CELL = 'td, th, [role=cell], [role=gridcell]';
const WITHOUT_TEXTS = wordSet('script style textarea');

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
    if (node.value && !/^(checkbox|radio|hidden|file|search|range)$/.test(node.type) && !isPassword(node))
      texts.push(node.value);
  } else if (tag === 'select' && node instanceof HTMLSelectElement) {
    if (node.selectedIndex >= 0) texts.push(node.selectedOptions[0].label);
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
    /** @type {Map<Node, string[]>} */
    this.known = new Map();
    /** @type {Map<Element, Element[]>} */
    this.neighbours = new Map();
    this.pieces = new RowPieces();
    this.runs = new Runs();
    this.captions = new Captions(this);
  }

  /** @param {Node} node */
  texts(node) {
    let texts = this.known.get(node);
    if (texts) return texts;
    this.known.set(node, (texts = []));
    for (const part of isElement(node) ? this.partsOf(node) : [node]) collectTexts(part, texts);
    return texts;
  }

  /**
   * The elements whose text is a row's own. One that spans the table may be the details of the one above.
   * @param {Element} row
   */
  partsOf(row) {
    if (row instanceof HTMLTableRowElement && row.cells.length <= 2 && row.querySelector(':scope > td[colspan]')) {
      const above = row.previousElementSibling;
      if (above && above.childElementCount > row.cells.length && !isBar(row)) return [above, row];
    }
    return this.pieces.of(row);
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
    const [label] = takesText(target) ? [] : this.texts(target);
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

  /** @param {Element} row */
  textsOfPeers(row) {
    const parts = this.partsOf(row);
    return this.peersOf(row).flatMap((peer) => (parts.includes(peer) ? [] : [this.texts(peer)]));
  }

  /**
   * A row that holds the target's list, with the first text outside that list that sets it apart.
   * @param {Element | null} element
   * @param {string[]} inner The texts of the list.
   */
  groupOf(element, inner) {
    if (!element) return undefined;
    const all = this.texts(element);
    const outside = all.filter((text) => !inner.includes(text));
    const peers = this.textsOfPeers(element);
    const title = outside.find((text) => isTitle(text, peers)) ?? (outside[0] === all[0] ? all[0] : '');
    return title ? { element, title } : undefined;
  }

  /**
   * The run of siblings that stands for a row, where `row` is too large or reads just as another does.
   * @param {Element} target
   * @param {Element | null} row
   */
  runOf(target, row) {
    const own = row && this.texts(row);
    const tells = own && own.length < MOST_TEXTS && !this.textsOfPeers(row).some((peer) => sameTexts(peer, own));
    if (tells) return undefined;
    const list = row && parentOf(row);
    return this.runs.of(target) ?? (list ? this.runs.around(row, list) : undefined);
  }

  /**
   * @param {Element} target
   * @param {boolean} mayBeRow Whether the target is plain content, which can be a row itself.
   * @returns {Surroundings}
   */
  read(target, mayBeRow) {
    const typed = isEditor(target) || target.matches('input, select') ? this.texts(target) : [];
    const untyped = (/** @type {string[]} */ texts) => texts.filter((text) => !typed.includes(text));
    const row = this.rowOf(target, mayBeRow ? target : parentOf(target));
    const run = this.runOf(target, row);
    if (run) {
      const [texts, ...peers] = [run.own, ...run.others].map((nodes) => nodes.flatMap((node) => this.texts(node)));
      const mark = /** @type {Element} */ (run.own.at(-1));
      const holder = this.rowOf(target, parentOf(mark));
      const group = holder && this.peersOf(holder).length ? this.groupOf(holder, []) : undefined;
      const captions = [...this.captions.headingsOver(mark), group?.title ?? ''];
      return { row: null, texts: untyped(texts), peers, captions, group };
    }
    if (!row) return { row, texts: [], peers: [], ...this.captions.ofLone(target, mayBeRow) };
    const list = parentOf(row);
    const group = list ? this.groupOf(this.rowOf(target, parentOf(list)), this.texts(list)) : undefined;
    const captions = [...this.captions.headingsOver(row), group?.title ?? '', this.captions.columnOf(target)];
    const buttons = row.querySelectorAll('a, button, [role=button]').length;
    return { row, texts: untyped(this.texts(row)), peers: this.textsOfPeers(row), captions, group, buttons };
  }
}
