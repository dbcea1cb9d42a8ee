// Scrolling, by a screen or to an end.
import { partInSight } from './aim.js';
import { caused } from './bridge.js';
import { areaOf, boxOf, centreOf, climb, heightOf, holds, queryDeep, viewportBox } from './dom.js';
import { isPageLocked, scrollAxes, scrollsViewport } from './layout.js';
import { entryOf, verified } from './refs.js';
import { allInView } from './scan.js';
import { nextFrame } from './settle.js';

/** @typedef {'up' | 'down' | 'left' | 'right' | 'top' | 'bottom'} Direction */

/** A step leaves some of the last screen in view, for sticky headers and for bearings. */
const STEP = 0.85;

/** A list that waits longer than this after a scroll is waiting to see whether the scrolling has ended. */
const DRAWING_TIMER = 100;

let beforeStep = { scroller: /** @type {Element} */ (document.documentElement), text: '' };
let last = { id: -1, scroller: /** @type {Element} */ (document.documentElement) };

/**
 * @param {number | null} id
 * @param {'x' | 'y'} axis
 */
export function scrollerFor(id, axis) {
  const page = document.scrollingElement ?? document.documentElement;
  /** @param {Element} element */
  const scrolls = (element) => !scrollsViewport(element) && scrollAxes(element)[axis];
  if (id !== null) {
    const entry = entryOf(id);
    // Scrolling a virtual list removes the very row by which it was named.
    if (!entry.element.isConnected && last.id === id && last.scroller.isConnected) return last.scroller;
    const element = entry.element.isConnected ? entry.element : verified(entry);
    last = {
      id,
      scroller:
        (scrolls(element) ? element : (queryDeep('*', element).find(scrolls) ?? climb(element, scrolls))) ?? page,
    };
    return last.scroller;
  }
  const pageScrolls =
    axis === 'y' ? page.scrollHeight > page.clientHeight + 2 : page.scrollWidth > page.clientWidth + 2;
  const locked = isPageLocked('overflowY');
  if (pageScrolls && !locked && !document.querySelector(':modal')) return page;
  const inner = allInView().filter((seen) => seen.scrolls && !seen.covered && scrolls(seen.element));
  return inner.sort((a, b) => areaOf(b.box) - areaOf(a.box))[0]?.element ?? page;
}

/**
 * @param {number | null} id
 * @param {Direction} direction
 * @param {boolean} seeking Whether `drewRows` will be asked.
 */
export function scrollStep(id, direction, seeking) {
  const axis = direction === 'left' || direction === 'right' ? 'x' : 'y';
  const scroller = scrollerFor(id, axis);
  if (
    !scrollsViewport(scroller) &&
    heightOf(partInSight(scroller, boxOf(scroller))) < Math.min(scroller.clientHeight, innerHeight) / 2
  ) {
    scroller.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  }
  if (seeking) beforeStep = { scroller, text: scroller.textContent };
  const before = scroller.scrollTop + scroller.scrollLeft;
  const sign = direction === 'up' || direction === 'top' || direction === 'left' ? -1 : 1;
  const length =
    axis === 'y' ? Math.min(scroller.clientHeight, innerHeight) : Math.min(scroller.clientWidth, innerWidth);
  const distance = direction === 'top' || direction === 'bottom' ? scroller.scrollHeight : length * STEP;
  scroller.scrollBy({ [axis === 'y' ? 'top' : 'left']: sign * distance, behavior: 'instant' });
  const moved = Math.abs(scroller.scrollTop + scroller.scrollLeft - before) >= 1;
  return {
    moved,
    middle: centreOf(viewportBox()),
    fixed: scroller.scrollHeight <= scroller.clientHeight && scroller.scrollWidth <= scroller.clientWidth,
  };
}

/**
 * Whether what scrolls in `id` goes only sideways.
 * @param {number | null} id
 */
export function isSideways(id) {
  const scroller = id !== null && scrollerFor(id, 'x');
  return scroller
    ? !scrollsViewport(scroller) && !scrollAxes(scroller).y && !holds(scroller, scrollerFor(id, 'y'))
    : false;
}

/** Whether a virtual list has answered the last step with new rows, and is fetching no others. */
export async function drewRows() {
  const { scroller, text } = beforeStep;
  for (let frames = 0; frames < 3; frames++) {
    await nextFrame();
    const pending = [...caused.work.values()].some(({ kind, delay }) => kind !== 'timer' || delay <= DRAWING_TIMER);
    const now = scroller.textContent;
    // Rows that stand in for others have less text, or say so.
    const drawn = now !== text && now.length > text.length * 0.8 && !/loading|…|\.\.\./i.test(now);
    if (drawn && !pending) return true;
  }
  return false;
}
