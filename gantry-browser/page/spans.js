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

/** A grid draws a row in pieces, to keep its pinned columns in place. */
export class RowPieces {
  constructor() {
    /** @type {Map<Element, Map<string | null, Element[]>>} */
    this.grids = new Map();
  }

  /**
   * @param {Element} row
   * @returns {Element[]} Itself, with those that have its index and stand level with it.
   */
  of(row) {
    const grid = row.role === 'row' && row.ariaRowIndex && row.closest('[role$=grid], [role=table]');
    if (!grid) return [row];
    let rows = this.grids.get(grid);
    if (!rows) this.grids.set(grid, (rows = Map.groupBy(grid.querySelectorAll('[role=row]'), (at) => at.ariaRowIndex)));
    const alike = rows.get(row.ariaRowIndex) ?? [];
    if (alike.length < 2) return [row];
    const { top } = boxOf(row);
    return alike.filter((other) => Math.abs(boxOf(other).top - top) < 4);
  }

  /**
   * Moves what a scan saw in the pieces of a row into the widest.
   * @param {Piece[]} pieces
   */
  join(pieces) {
    for (const row of Map.groupBy(pieces, ({ seen }) => this.of(seen.element)[0]).values()) {
      const widest = row.reduce((a, b) => (widthOf(b.seen.box) > widthOf(a.seen.box) ? b : a));
      widest.seen.children = row.flatMap(({ seen }) => seen.children);
      for (const { seen, siblings } of row) if (seen !== widest.seen) siblings.splice(siblings.indexOf(seen), 1);
    }
  }
}

/** @typedef {{seen: import('./scan.js').Seen, siblings: import('./scan.js').Seen[]}} Piece */
