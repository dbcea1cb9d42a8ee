// The tree as it is rendered: through shadow roots, open or closed, and slots.
import { oncePerTask, shadowRoots } from './bridge.js';

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{x: number, y: number}} Point */

/**
 * `instanceof` at a fraction of the cost, for what a view asks of every node.
 * @template T
 * @param {{prototype: T & object}} kind
 */
const testFor = ({ prototype }) =>
  /** @type {(node: unknown) => node is T} */ (Object.prototype.isPrototypeOf.bind(prototype));
export const isElement = testFor(Element);
export const isTextNode = testFor(Text);
const isForm = testFor(HTMLFormElement);
const isSlotElement = testFor(HTMLSlotElement);

/** @param {Element} element */
export const rootOf = (element) => (isForm(element) ? null : (element.shadowRoot ?? shadowRoots.get(element) ?? null));

/**
 * @param {Node} node
 * @returns {Node | null}
 */
export const nextOf = (node) => (isForm(node) ? Reflect.get(Node.prototype, 'nextSibling', node) : node.nextSibling);

/** @param {Element} element */
export const elementsOf = (element) => childrenOf(element).filter(isElement);

const RELIED_ON =
  `children matches contains closest localName className classList firstChild childNodes textContent parentNode
  parentElement previousElementSibling nextElementSibling getAttribute hasAttribute getBoundingClientRect querySelector
  querySelectorAll checkVisibility getRootNode`.split(/\s+/);

/**
 * A form's fields shadow its own properties: with `<input name="children">`, `form.children` is that
 * input. Such a form is left out of the tree, and what it holds takes its place.
 * @param {Node | null} node
 * @returns {node is HTMLFormElement}
 */
export const isShadowedForm = (node) => isForm(node) && hasShadowedNames(node);

/** @param {HTMLFormElement} form */
const hasShadowedNames = (form) => RELIED_ON.some((name) => Object.hasOwn(form, name));

/**
 * @param {HTMLFormElement} form
 * @returns {Node[]}
 */
function contentOfShadowed(form) {
  const shows = Element.prototype.checkVisibility.call(form, { opacityProperty: true });
  return shows || getComputedStyle(form).display === 'contents'
    ? [...Reflect.get(Node.prototype, 'childNodes', form)]
    : [];
}

/**
 * @param {Element} element
 * @param {ShadowRoot | null} [root] Its shadow root, if the caller has asked already.
 * @returns {Node[]}
 */
export function childrenOf(element, root = rootOf(element)) {
  if (isSlotElement(element)) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = /** @type {Node | null} */ ((root ?? element).firstChild); child; child = nextOf(child)) {
    if (isShadowedForm(child)) children.push(...contentOfShadowed(child));
    else children.push(child);
  }
  return children;
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = isForm(node) ? Reflect.get(Node.prototype, 'parentElement', node) : node.parentElement;
  if (isShadowedForm(parent)) return parentOf(parent);
  if (!parent) return node.parentNode instanceof ShadowRoot ? node.parentNode.host : null;
  const slots = rootOf(parent)?.querySelectorAll('slot');
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/**
 * The nearest element that passes `test`, from `element` itself upwards.
 * @param {Element | null} element
 * @param {(element: Element) => unknown} test
 */
export function climb(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
export function holds(outer, inner) {
  if (outer.contains(inner)) return true;
  // Only a shadow tree can make the rendered tree differ from the document's.
  if (!inner || (scopeOf(outer) === document && scopeOf(inner) === document)) return false;
  return climb(inner, (at) => at === outer) !== null;
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {Element[]} The matches under `root` and in every shadow root there.
 */
export function queryDeep(selector, root = document, found = /** @type {Element[]} */ ([])) {
  for (const match of root.querySelectorAll(selector)) found.push(match);
  for (const element of [root, ...root.querySelectorAll('*')]) {
    const shadow = element instanceof Element && rootOf(element);
    if (shadow) queryDeep(selector, shadow, found);
  }
  return found;
}

/**
 * @param {Element | null} element
 * @param {(root: ShadowRoot) => Element | null} next
 */
function descend(element, next) {
  for (let root; element && (root = rootOf(element));) {
    const inner = next(root);
    if (!inner || inner === element || !root.contains(inner)) break;
    element = inner;
  }
  return element;
}

/** @param {Point} point */
export function elementAt({ x, y }) {
  const hit = descend(document.elementFromPoint(x, y), (root) => root.elementFromPoint(x, y));
  return isShadowedForm(hit) ? parentOf(hit) : hit;
}

/** The element with the focus, or null when nothing in particular has it. */
export function focused() {
  const element = descend(document.activeElement, (root) => root.activeElement);
  return element === document.body && !document.body?.isContentEditable ? null : element;
}

/** @param {Node} node */
export const scopeOf = (node) => /** @type {Document | ShadowRoot} */ (node.getRootNode());

/**
 * The elements that an attribute such as `aria-labelledby` names.
 * @param {Element} element
 * @param {string} attribute
 */
export function referenced(element, attribute) {
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => scopeOf(element).getElementById?.(id) ?? []);
}

/** The document's labels, by what they label. */
export const labelIndex = oncePerTask(() =>
  Map.groupBy(document.querySelectorAll('label'), (label) => /** @type {Element | null} */ (label.control)),
);

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(element) {
  if (!('labels' in element)) return [];
  // Chromium would search the whole document for each control's `labels`.
  if (scopeOf(element) === document) return labelIndex().get(element) ?? [];
  return Array.from(/** @type {HTMLInputElement} */ (element).labels ?? []);
}

/** @returns {Box} */
export const viewportBox = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
export const overlap = (a, b) =>
  a.left >= b.left && a.top >= b.top && a.right <= b.right && a.bottom <= b.bottom
    ? a
    : {
        left: Math.max(a.left, b.left),
        top: Math.max(a.top, b.top),
        right: Math.min(a.right, b.right),
        bottom: Math.min(a.bottom, b.bottom),
      };

/**
 * @param {Element | Range} thing
 * @returns {Box} A plain copy, which is far quicker to read than a `DOMRect`.
 */
export function boxOf(thing) {
  const { x, y, width, height } = thing.getBoundingClientRect();
  return { left: x, top: y, right: x + width, bottom: y + height };
}

/** @param {Box} box */
export const widthOf = (box) => box.right - box.left;

/** @param {Box} box */
export const heightOf = (box) => box.bottom - box.top;

/**
 * Whether a box is big enough for a person to see anything in it.
 * @param {Box} box
 */
export const roomy = (box) => widthOf(box) > 1.5 && heightOf(box) > 1.5;

/** @param {Box} box */
export const areaOf = (box) => (roomy(box) ? widthOf(box) * heightOf(box) : 0);

/** @param {Box} box */
export const centreOf = (box) => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 });

/**
 * Where a frame's document starts in its parent's viewport, and how much it is scaled.
 * @param {Element} frame
 */
export function placementOf(frame) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = widthOf(box) / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}
