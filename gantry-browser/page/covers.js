// What lies over what.
import { areaOf, centreOf, climb, holds, labelsOf, overlap, roomy, scopeOf } from './dom.js';
import { rgba } from './paint.js';
import { isRestyled } from './restyled.js';
import { CONTROL_ROLES } from './roles.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./scan.js').Seen} Seen */

/**
 * Something positioned that may lie over other things.
 * @typedef {object} Cover
 * @property {Element} element
 * @property {Box} box
 * @property {boolean} opaque
 * @property {boolean} shaped It fills only part of its box.
 * @property {Map<Element | null, boolean>} above Whether it lies above each layer asked about so far.
 */

/**
 * For what no hit test finds, being out of view or deaf to the pointer: something positioned is
 * painted over plain content, unless either has been given a place of its own in the order.
 * @param {Element} cover
 * @param {Element} element
 */
function plainlyAbove(cover, element) {
  /** @param {Element} at */
  const stacks = (at) => {
    const { zIndex, opacity, filter, isolation, willChange, contain } = getComputedStyle(at);
    return `${zIndex} ${opacity} ${filter} ${isolation} ${willChange} ${contain}` !== 'auto 1 none auto auto none';
  };
  const sinks = (/** @type {Element} */ at) => Number(getComputedStyle(at).zIndex) < 0;
  return (
    !climb(cover, sinks) &&
    climb(element, (at) => holds(at, cover) || stacks(at)) === climb(element, (at) => holds(at, cover))
  );
}

/**
 * @param {Cover} cover
 * @param {Element} element
 * @param {Element | null} layer The nearest positioned ancestor, which settles the order for all that it holds.
 * @param {Box} box
 */
function liesAbove(cover, element, layer, box) {
  let above = cover.above.get(layer);
  if (above === undefined && layer && holds(cover.element, layer)) cover.above.set(layer, (above = false));
  if (above === false || holds(cover.element, element)) return false;
  if (above === undefined) {
    const { x, y } = centreOf(box);
    const stack = scopeOf(cover.element).elementsFromPoint(x, y);
    const [over, under] = [stack.indexOf(cover.element), stack.findIndex((at) => holds(at, element))];
    above =
      over < 0
        ? cover.opaque && !cover.shaped && !layer && plainlyAbove(cover.element, element)
        : under < 0 || over < under;
    if (above && over >= 0 && stack[under] !== element && !climb(element, (at) => at.matches('[inert]'))) {
      above = getComputedStyle(element).pointerEvents !== 'none' || !layer;
    }
    if (!cover.shaped || (over >= 0 && !above)) cover.above.set(layer, above);
  }
  return above;
}

/**
 * Whether something with a negative `z-index` has gone behind a background, its own parent's included.
 * @param {Element} element
 * @param {Box} box
 */
function isSunk(element, box) {
  const { x, y } = centreOf(box);
  const stack = scopeOf(element).elementsFromPoint(x, y);
  const over = stack.slice(0, Math.max(0, stack.indexOf(element)));
  // The background of the root and the body is the canvas's, and lies behind everything.
  return over.some(
    (at) =>
      at !== document.body && at !== document.documentElement && rgba(getComputedStyle(at).backgroundColor)[3] === 1,
  );
}

/** @type {(cover: Cover, inner: Box) => boolean} */
const liesAround = ({ box }, inner) =>
  box.left <= inner.left + 2 &&
  box.top <= inner.top + 2 &&
  box.right >= inner.right - 2 &&
  box.bottom >= inner.bottom - 2;

/**
 * Whether a cover is only the drawing of the control beneath it.
 * @param {Cover} cover
 * @param {Seen} control
 */
function isDecoration(cover, { element, box }) {
  if (areaOf(cover.box) > areaOf(box) * 16 || !roomy(overlap(cover.box, box))) return false;
  return (
    [element, ...labelsOf(element)].some((part) => holds(part, cover.element)) ||
    (isRestyled(element) && cover.element.parentElement === element.parentElement)
  );
}

/** All that a scan passed which may hide other things. */
export class Covers {
  /** @param {boolean} whole What scrolling, or closing a sheet, brings out counts as shown. */
  constructor(whole) {
    this.whole = whole;
    /** Whether anything may lie over anything else. */
    this.layered = false;
    /** @type {Cover[]} */
    this.list = [];
    /**
     * Those with a negative `z-index`.
     * @type {Set<Element | null>}
     */
    this.sunkLayers = new Set();
    /** @type {{element: Element, box: Box}[]} */
    this.scrollers = [];
    /** @type {Element | undefined} */
    this.modal = undefined;
    /**
     * Whether the modal's backdrop is opaque.
     * @type {boolean | undefined}
     */
    this.walled = undefined;
  }

  /**
   * @param {Seen} seen
   * @param {Element} face
   * @returns {'buried' | 'hidden' | 'veiled' | undefined} Veiled things show through, and cannot be reached.
   *   Hidden ones come out when the page scrolls or a sheet is closed.
   */
  over(seen, face) {
    const { layer, box } = seen;
    if (this.sunkLayers.has(layer) && isSunk(face, box)) return 'buried';
    /** @type {'veiled' | undefined} */
    let veiled;
    for (let i = 0; i < this.list.length; i++) {
      const cover = this.list[i];
      if (!liesAround(cover, box) || (CONTROL_ROLES.has(seen.role) && isDecoration(cover, seen))) continue;
      if (this.whole && this.isScrolledAway(face, box, cover)) continue;
      if (!liesAbove(cover, face, layer, box)) continue;
      if (cover.opaque) return climb(cover.element, staysOnScreen) ? 'hidden' : 'buried';
      veiled = 'veiled';
    }
    return veiled;
  }

  /**
   * Whether something is in a cover's place only because its scroller has moved it out of sight.
   * @param {Element} face
   * @param {Box} box
   * @param {Cover} cover
   */
  isScrolledAway(face, box, cover) {
    if (!this.scrollers.length || holds(cover.element, face)) return false;
    return this.scrollers.some(
      ({ element, box: port }) => holds(element, face) && !holds(element, cover.element) && !roomy(overlap(box, port)),
    );
  }

  /**
   * Marks what lies under something else, and drops it where it cannot be seen at all.
   * @param {Seen[]} list
   * @returns {Seen[]}
   */
  apply(list, inControl = false) {
    if (!this.layered) return list;
    this.walled ??= this.modal && rgba(getComputedStyle(this.modal, '::backdrop').backgroundColor)[3] > 0.95;
    return list.filter((seen) => {
      if (seen.children.length)
        seen.children = this.apply(seen.children, inControl || CONTROL_ROLES.has(seen.role) || seen.pressable);
      const face = seen.face ?? seen.element;
      const outside = this.modal !== undefined && !holds(this.modal, face);
      const state = this.walled && outside ? 'hidden' : this.over(seen, face);
      seen.covered = state !== undefined || outside;
      if (this.whole) return state !== 'buried' || seen.role !== 'text' || inControl;
      return !state || state === 'veiled' || seen.children.length > 0;
    });
  }
}

/** @param {Element} element */
const staysOnScreen = (element) => /fixed|sticky/.test(getComputedStyle(element).position);
