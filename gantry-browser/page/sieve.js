// What makes a search quick on a large page: not visiting the rows that cannot matter.
import { missed, shadows } from './bridge.js';
import { childrenOf, climb, labelIndex } from './dom.js';
import { sheets } from './styles.js';
import { drawn } from './text.js';

const LONG_RUN = 60;
const LISTS = 'tbody, ul, ol';
/** What has text that is not in its markup. */
const HOLDS_MORE = 'input:not([type=checkbox], [type=radio]), select, textarea, iframe, object, [aria-labelledby]';
/** What can take its name from outside its row: a column's header, the words before it. */
const NAMED_ELSEWHERE = 'input, [role], [contenteditable]';

/** @param {string} text */
const plainly = (text) => drawn(text).normalize('NFKD').toLowerCase();

/** @param {string} text */
const wordsOf = (text) => plainly(text).split(/[^\p{L}\p{N}]+/u);

/**
 * Neighbours stay, since they are what a row is told apart from.
 * @param {Node[]} rows
 * @param {boolean[]} kept
 */
const withNeighbours = (rows, kept) =>
  rows.filter((_, at) => at < 2 || kept.slice(Math.max(0, at - 4), at + 5).includes(true));

/** @typedef {WordSieve | NearSieve} Sieve */

/** Keeps the rows that have the words asked for. */
export class WordSieve {
  /**
   * @param {string} name
   * @param {string | null | undefined} within
   * @param {boolean} thorough Keeps all that could fit as well as the best hit, and not just what is likely to.
   */
  constructor(name, within, thorough) {
    this.name = wordsOf(name);
    this.within = within ? wordsOf(within) : undefined;
    this.thorough = thorough;
  }

  /** @param {Element} element */
  childrenToVisit(element) {
    const children = childrenOf(element);
    const isList = children.length >= LONG_RUN && element.matches(LISTS);
    if (
      children.length < LONG_RUN ||
      (this.thorough && (!isList || shadows.exist || missed.start || element.querySelector('[rowspan]')))
    )
      return children;
    const markups = children.map((child) => (this.thorough && child instanceof Element ? child.outerHTML : ''));
    const texts = children.map((child, at) => plainly(child.textContent + markups[at]));
    const having = (/** @type {string[]} */ words) => texts.map((text) => words.every((word) => text.includes(word)));
    const rows = this.within && isList ? having(this.within) : [];
    const byRow = rows.includes(true);
    const kept = byRow ? rows : having(this.name);
    if (this.thorough) {
      const unsure = [HOLDS_MORE, sheets()?.generating ?? '*', ...(byRow ? [] : [NAMED_ELSEWHERE])].join();
      const controls = byRow ? [] : [...labelIndex().keys()];
      const labelled = new Set(controls.map((control) => climb(control, (at) => at.parentNode === element)));
      children.forEach((child, at) => {
        if (child instanceof Element)
          kept[at] ||=
            labelled.has(child) || /<\w+-/.test(markups[at]) || child.matches(unsure) || !!child.querySelector(unsure);
      });
    }
    return withNeighbours(children, kept);
  }
}

/** Keeps only the rows around one element. */
export class NearSieve {
  /** @param {Element} target */
  constructor(target) {
    /** @type {Set<Node>} */
    this.holders = new Set();
    climb(target, (at) => void this.holders.add(at));
  }

  /** @param {Element} element */
  childrenToVisit(element) {
    const children = childrenOf(element);
    const kept = children.map((child) => this.holders.has(child));
    return children.length < LONG_RUN ? children : withNeighbours(children, kept);
  }
}
