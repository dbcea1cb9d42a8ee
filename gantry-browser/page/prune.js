// What makes a view quick on a long page: not visiting what lies outside it.
import { boxOf, childrenOf, elementsOf, overlap, parentOf, roomy, rootOf } from './dom.js';
import { elementCount, sheets } from './styles.js';

/** @typedef {import('./dom.js').Box} Box */

/** Below this many elements, measuring them all is as quick as asking the style sheets. */
const SMALL_DOCUMENT = 300;
const LONG_RUN = 60;

/**
 * The box of a block that stands in the flow, where each lies below the last.
 * @param {Node | undefined} node
 */
function flowBoxOf(node) {
  if (!(node instanceof Element)) return undefined;
  const { display, position, float, transform, top } = getComputedStyle(node);
  const unmoved =
    (position === 'static' || (position === 'relative' && top === '0px')) && float === 'none' && transform === 'none';
  return unmoved && /^(block|flex|grid|list-item|table|table-row)$/.test(display) && node.checkVisibility()
    ? boxOf(node)
    : undefined;
}

/** Tells what a scan of the view can skip, sparing strays: a banner fixed in a far footer. */
export class Pruner {
  /** @param {Box} view */
  constructor(view) {
    this.view = view;
    /** @type {Set<Element> | null | undefined} */
    this.found = undefined;
  }

  /** @param {Element} element */
  inView(element) {
    return roomy(overlap(boxOf(element), this.view));
  }

  /** The placed elements in view with their ancestors, or null if they have to be searched for. */
  strays() {
    if (this.found !== undefined) return this.found;
    const placed = elementCount() > SMALL_DOCUMENT && sheets()?.placed;
    if (!placed) return (this.found = null);
    this.found = new Set();
    try {
      for (const selector of placed) {
        for (const stray of document.querySelectorAll(selector)) {
          if (this.found.has(stray) || !this.inView(stray)) continue;
          for (let at = /** @type {Element | null} */ (stray); at && !this.found.has(at); at = parentOf(at))
            this.found.add(at);
        }
      }
    } catch {
      this.found = null; // A selector that only a style sheet can hold.
    }
    return this.found;
  }

  /**
   * Whether an element outside the view holds something that is in it.
   * @param {Element} element
   */
  holdsStray(element) {
    const known = this.strays();
    // The document's sheets say nothing about shadow trees.
    return (
      known?.has(element) ||
      ((!known || rootOf(element) !== undefined || !document.contains(element)) && this.search(element))
    );
  }

  /**
   * @param {Element} element
   * @returns {boolean}
   */
  search(element) {
    return elementsOf(element).some((child) => this.inView(child) || this.search(child));
  }

  /**
   * Whether the element and all that it holds lie outside the view.
   * @param {Element} element
   * @param {Box} box
   */
  isOutOfSight(element, box) {
    const { view } = this;
    const before = box.bottom < view.top || box.right < view.left;
    if (!before && box.top <= view.bottom && box.left <= view.right) return false;
    if (box.left === 0 && box.right === 0 && box.top === 0 && box.bottom === 0) return false;
    const spills = before && box.top + element.scrollHeight >= view.top && box.left + element.scrollWidth >= view.left;
    return !spills && !this.holdsStray(element);
  }

  /**
   * The children of `element`. Of a long run of blocks, those far from the view are left out unmeasured.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   */
  childrenToVisit(element, style) {
    const children = childrenOf(element);
    if (children.length < LONG_RUN || !/^(block|table-row-group)$/.test(style.display)) return children;
    const strays = style.columnCount === 'auto' && style.columnWidth === 'auto' && this.strays();
    if (!strays || rootOf(element) || !document.contains(element)) return children;
    /**
     * The first place at which a block in the flow lies past `edge`, by bisection. Any other child
     * says nothing about its neighbours, and is judged by the nearest block on the safe side.
     * @param {(box: Box) => boolean} isPast
     * @param {1 | -1} safeSide
     */
    const firstPast = (isPast, safeSide) => {
      let [low, high] = [0, children.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        const box = [0, 1, 2, 3].reduce(
          (found, step) => found ?? flowBoxOf(children[middle + step * safeSide]),
          /** @type {Box | undefined} */ (undefined),
        );
        if (box ? isPast(box) : safeSide > 0) high = middle;
        else low = middle + 1;
      }
      return low;
    };
    // In prose, a float can hang down from far above.
    const start = element.matches('tbody, ul, ol') ? firstPast((box) => box.bottom >= this.view.top, 1) : 0;
    const end = firstPast((box) => box.top > this.view.bottom, -1);
    return children.filter(
      (child, at) =>
        (at >= start && at < end) ||
        strays.has(/** @type {Element} */ (child)) ||
        /** @type {Element} */ (child).localName?.includes('-'),
    );
  }
}

/** Lets a search of a large page skip the rows and blocks whose text lacks the words asked for. */
export class WordSieve {
  /**
   * @param {string} name
   * @param {string | null | undefined} within
   */
  constructor(name, within) {
    this.name = name.toLowerCase().split(/\s+/);
    this.within = within?.toLowerCase().split(/\s+/);
  }

  isOutOfSight() {
    return false;
  }

  /** @param {Element} element */
  childrenToVisit(element) {
    const children = childrenOf(element);
    if (children.length < LONG_RUN) return children;
    const texts = children.map((child) => child.textContent?.toLowerCase() ?? '');
    const having = (/** @type {string[]} */ words) => texts.map((text) => words.every((word) => text.includes(word)));
    const rows = this.within && element.matches('tbody, ul, ol') ? having(this.within) : [];
    const kept = rows.includes(true) ? rows : having(this.name);
    // Neighbours stay, since they are what a row is told apart from.
    return children.filter((_, at) => at < 2 || kept.slice(Math.max(0, at - 4), at + 5).includes(true));
  }
}
