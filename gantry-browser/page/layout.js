// What clips, what scrolls, and how far.
import { heightOf, overlap, roomy, widthOf } from './dom.js';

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

/**
 * Whether, with no transform, it is what even fixed descendants are placed in.
 * @param {CSSStyleDeclaration} style
 */
const holdsFixed = ({ translate, scale, rotate, filter, backdropFilter, willChange, contain }) =>
  [translate, scale, rotate, filter, backdropFilter].some((value) => value !== 'none') ||
  /transform|translate|filter|paint|layout|strict|\bcontent\b/.test(`${willChange} ${contain}`);

const EVERYWHERE = { left: -1e9, top: -1e9, right: 1e9, bottom: 1e9 };

/**
 * Narrows the clips in `setting` by the element's overflow.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 * @param {import('./setting.js').Setting} setting
 * @param {boolean} whole What scrolling can bring in counts as shown.
 * @returns {boolean} Whether the element scrolls.
 */
export function confine(element, style, box, setting, whole) {
  let scrolls = false;
  const outer = setting.clip;
  if (style.overflow === 'visible') {
    const { contain } = style;
    if (contain !== 'none' && /paint|strict|content/.test(contain)) setting.clip = overlap(setting.clip, box);
  } else if (!scrollsViewport(element)) {
    const axes = scrollAxes(element, style);
    scrolls = axes.x || axes.y;
    const across = style.overflowX === 'visible' ? EVERYWHERE : box;
    const down = style.overflowY === 'visible' ? EVERYWHERE : box;
    const clip = overlap(setting.clip, {
      left: across.left,
      right: across.right,
      top: down.top,
      bottom: down.bottom,
    });
    if (whole && scrolls && roomy(clip)) {
      const reach = reachOf(element, box);
      if (axes.x) Object.assign(clip, { left: reach.left, right: reach.right });
      if (axes.y) Object.assign(clip, { top: reach.top, bottom: reach.bottom });
    }
    setting.clip = clip;
  }
  const moved = style.transform !== 'none';
  if (moved && new DOMMatrix(style.transform).m33 < 0) setting.flipped = !setting.flipped;
  if (/^[xy] -?180deg/.test(style.rotate)) setting.flipped = !setting.flipped;
  if (moved || (setting.clip !== outer && holdsFixed(style)))
    Object.assign(setting, { fixedClip: setting.clip, layer: element });
  if (setting.layer === element) setting.absoluteClip = setting.clip;
  return scrolls;
}
