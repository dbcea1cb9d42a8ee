// Table cells that reach across columns, or down into later rows.
import { boxOf, centreOf } from './dom.js';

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
