// Table cells that reach across columns or down into later rows, and rows that are drawn in pieces.
import { boxOf, centreOf, widthOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

const MOST_SPANS = 2000;
const MOST_COLUMNS = 50;

/**
 * The empty places that must follow a cell, so that the later ones stay under their headers.
 * @param {Element} cell
 */
export const columnsAfter = (cell) =>
  cell instanceof HTMLTableCellElement && cell.colSpan > 1 && cell.nextElementSibling
    ? Math.min(cell.colSpan - 1, MOST_COLUMNS)
    : 0;

/** Puts a cell with a `rowspan` in each of its rows, so that the others stay under their headers. */
export class RowSpans {
  constructor() {
    /** @type {Map<Element | null, {cell: Element, box: Box}[]>} */
    this.bySection = new Map();
  }

  /**
   * @param {Element} row
   * @returns {Element[] | undefined} Its cells, if any come from above.
   */
  cellsOf(row) {
    const section = row.parentElement;
    let spans = this.bySection.get(section);
    if (!spans) {
      const cells = section?.querySelectorAll(':scope > tr > [rowspan]:not([rowspan="1"])') ?? [];
      spans = cells.length > MOST_SPANS ? [] : [...cells].map((cell) => ({ cell, box: boxOf(cell) }));
      this.bySection.set(section, spans);
    }
    const middle = spans.length && centreOf(boxOf(row)).y;
    const carried = spans.filter(({ cell, box }) => box.top < middle && box.bottom > middle && !row.contains(cell));
    if (!carried.length) return undefined;
    const order = getComputedStyle(row).direction === 'rtl' ? -1 : 1;
    return [...carried, ...[...row.children].map((cell) => ({ cell, box: boxOf(cell) }))]
      .sort((a, b) => (a.box.left - b.box.left) * order)
      .map(({ cell }) => cell);
  }
}

/** @typedef {{seen: import('./scan.js').Seen, siblings: import('./scan.js').Seen[]}} Piece */

/**
 * Makes one row of the pieces that a grid draws it in, to keep its pinned columns in place.
 * @param {Piece[]} pieces Rows that have an `aria-rowindex`.
 */
export function joinPieces(pieces) {
  for (const [grid, rows] of Map.groupBy(pieces, ({ seen }) => gridOf(seen.element))) {
    for (const row of grid ? Map.groupBy(rows, ({ seen }) => seen.element.ariaRowIndex).values() : []) {
      if (new Set(row.map(({ seen }) => seen.element.parentElement)).size < Math.max(2, row.length)) continue;
      const widest = row.reduce((a, b) => (widthOf(b.seen.box) > widthOf(a.seen.box) ? b : a));
      widest.seen.children = row.flatMap(({ seen }) => seen.children);
      for (const { seen, siblings } of row) if (seen !== widest.seen) siblings.splice(siblings.indexOf(seen), 1);
    }
  }
}

/** @param {Element} row */
export const gridOf = (row) => row.closest('[role$=grid], [role=table]');
