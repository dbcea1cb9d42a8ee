// What makes a view quick on a long page: not visiting what lies outside it.
import { rareRoots } from './bridge.js';
import { boxOf, elementsOf, isShadowedForm, nextOf, overlap, parentOf, roomy, rootOf } from './dom.js';
import { hasMoreElementsThan, sheets, styleOf } from './styles.js';

/** @typedef {import('./dom.js').Box} Box */

/** Below this many elements, measuring them all is as quick as asking the style sheets. */
const SMALL_DOCUMENT = 300;
/** With fewer children, bisecting costs more than it saves. */
const WORTH_BISECTING = 16;
/** A negative margin can pull a block back over those before it. */
const OVERLAP = 100;
/** More shadow hosts than this of one tag are parts of the page, and no widget that floats over it. */
const MOST_WIDGETS = 20;
const CUSTOM_CHILDREN = new XPathEvaluator().createExpression('*[contains(name(), "-")]');

/**
 * The box of a block that stands in the flow, where each lies below the last.
 * @param {Element | undefined} node
 */
function flowBoxOf(node) {
  if (!node || isShadowedForm(node)) return undefined;
  const { display, position, float, transform, top } = styleOf(node);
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
    /** @type {Map<Element, Element | null> | null | undefined} */
    this.found = undefined;
  }

  /** @param {Element} element */
  inView(element) {
    return roomy(overlap(boxOf(element), this.view));
  }

  /** The placed elements in view and their ancestors, each with its parent, or null if they have to be searched for. */
  strays() {
    if (this.found !== undefined) return this.found;
    const placed = hasMoreElementsThan(SMALL_DOCUMENT) && sheets()?.placed;
    if (!placed) return (this.found = null);
    /** @type {Map<Element, Element | null>} */
    const found = new Map();
    /** @param {Element | null} at */
    const keep = (at) => {
      for (; at && !found.has(at); at = found.get(at) ?? null) found.set(at, parentOf(at));
    };
    try {
      for (const selector of placed) {
        for (const stray of document.querySelectorAll(selector))
          if (!found.has(stray) && this.inView(stray)) keep(stray);
      }
    } catch {
      return (this.found = null); // A selector that only a style sheet can hold.
    }
    for (const { host } of rareRoots(MOST_WIDGETS)) if (this.inView(host) || this.search(host)) keep(host);
    return (this.found = found);
  }

  /**
   * Whether an element outside the view holds something that is in it.
   * @param {Element} element
   * @param {boolean} shadowed
   */
  holdsStray(element, shadowed) {
    const known = this.strays();
    return known?.has(element) || ((!known || shadowed || rootOf(element) !== null) && this.search(element));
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
   * @param {{shadowed: boolean}} setting
   */
  isOutOfSight(element, box, { shadowed }) {
    const { view } = this;
    const before = box.bottom < view.top || box.right < view.left;
    if (!before && box.top <= view.bottom && box.left <= view.right) return false;
    if (box.left === 0 && box.right === 0 && box.top === 0 && box.bottom === 0) return false;
    // Content overflows downwards, and to the right unless it is written from the right.
    const spills = before
      ? box.top + element.scrollHeight >= view.top && box.left + element.scrollWidth >= view.left
      : box.top <= view.bottom && box.right - element.scrollWidth <= view.right;
    return !spills && !this.holdsStray(element, shadowed);
  }

  /**
   * The children of a long run of blocks, without those far from the view, which stay unmeasured.
   * @param {Element} element
   * @param {{style: CSSStyleDeclaration, display: string}} part
   * @param {{shadowed: boolean}} setting
   * @returns {Node[] | undefined} Nothing for any other element.
   */
  childrenToVisit(element, { style, display }, { shadowed }) {
    const count = display === 'block' || display === 'table-row-group' ? element.childElementCount : 0;
    if (!(count >= WORTH_BISECTING) || shadowed) return undefined;
    const strays = style.columnCount === 'auto' && style.columnWidth === 'auto' && this.strays();
    if (!strays) return undefined;
    const { children } = element;
    /**
     * The first place at which a block in the flow lies past `edge`, by bisection. Any other child
     * says nothing about its neighbours, and is judged by the nearest block on the safe side.
     * @param {(box: Box) => boolean} isPast
     * @param {1 | -1} safeSide
     */
    const firstPast = (isPast, safeSide) => {
      let [low, high] = [0, count];
      while (low < high) {
        const middle = (low + high) >> 1;
        let box;
        for (let step = 0; step < 4 && !box; step++) box = flowBoxOf(children[middle + step * safeSide]);
        if (box ? isPast(box) : safeSide > 0) high = middle;
        else low = middle + 1;
      }
      return low;
    };
    // In prose, a float can hang down from far above.
    const start = element.matches('tbody, ul, ol') ? firstPast((box) => box.bottom >= this.view.top, 1) : 0;
    const end = Math.max(
      start,
      firstPast((box) => box.top > this.view.bottom + OVERLAP, -1),
    );
    /** @type {Set<Node>} */
    const visited = new Set();
    const [first, last] = [children[start - 1] ?? element.firstChild, children[end]];
    for (let child = /** @type {Node | null} */ (first); child && child !== last; child = nextOf(child))
      visited.add(child);
    const inOrder = visited.size;
    for (const [stray, parent] of strays) if (parent === element) visited.add(stray);
    const custom = CUSTOM_CHILDREN.evaluate(element, XPathResult.ORDERED_NODE_ITERATOR_TYPE);
    for (let child; (child = custom.iterateNext());) visited.add(child);
    const nodes = [...visited];
    if (nodes.some(isShadowedForm)) return undefined;
    return nodes.length === inOrder
      ? nodes
      : nodes.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  }
}
