// What scrolls, and how far.
import { heightOf, widthOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

/** @param {Element} element */
export function scrollAxes(element, style = getComputedStyle(element)) {
  return {
    x: /auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 2,
    y: /auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 2,
  };
}

/**
 * Whether the element's overflow setting applies to the viewport instead.
 * @param {Element} element
 */
export const scrollsViewport = (element) =>
  element === document.documentElement ||
  (element === document.body && getComputedStyle(document.documentElement).overflow === 'visible');

/**
 * Whether a person is kept from scrolling the page along an axis.
 * @param {'overflowX' | 'overflowY'} overflow
 */
export const isPageLocked = (overflow) =>
  [document.documentElement, document.body].some(
    (at) => at && scrollsViewport(at) && /hidden|clip/.test(getComputedStyle(at)[overflow]),
  );

/**
 * All that scrolling can bring into `box`.
 * @param {Element} scroller
 * @param {Box} box
 */
export function reachOf(scroller, box) {
  const style = getComputedStyle(scroller === document.documentElement ? (document.body ?? scroller) : scroller);
  const spare = { x: scroller.scrollWidth - scroller.clientWidth, y: scroller.scrollHeight - scroller.clientHeight };
  const left =
    box.left - scroller.scrollLeft - (style.direction === 'rtl' || style.flexDirection === 'row-reverse' ? spare.x : 0);
  const top = box.top - scroller.scrollTop - (style.flexDirection === 'column-reverse' ? spare.y : 0);
  return { left, top, right: left + widthOf(box) + spare.x, bottom: top + heightOf(box) + spare.y };
}
