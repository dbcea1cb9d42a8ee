// Whether something that has a place on the screen can be seen there.
import { isSolidImage } from './pixels.js';
import { boxOf, centreOf, climb, elementsOf, heightOf, holds, overlap, scopeOf, widthOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

/** Below this opacity, nothing can be read. */
export const FAINTEST = 0.05;

/** In pixels. */
const UNREADABLE_BLUR = 6;
const TINY = /^[012](?!\d)|e-/;
const CLEAR_GRADIENT = /^[\w-]+-gradient\((?:rgba\([^)]*, 0\)|[^()#])*\)$/;

/** @type {Map<string, number[]>} */
const parsedColours = new Map();

/**
 * @param {string} colour A computed colour, in any colour space.
 * @returns {number[]} Red, green and blue from 0 to 255, then alpha from 0 to 1.
 */
export function rgba(colour) {
  let parsed = parsedColours.get(colour);
  if (parsed) return parsed;
  if (colour.startsWith('rgb')) {
    const [red, green, blue, alpha = 1] = (colour.match(/[\d.]+/g) ?? []).map(Number);
    parsed = [red, green, blue, alpha];
  } else {
    const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d'));
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    parsed = [red, green, blue, alpha / 255];
  }
  if (parsedColours.size > 1000) parsedColours.clear();
  parsedColours.set(colour, parsed);
  return parsed;
}

/**
 * @param {number[]} top
 * @param {number[]} under
 */
export const blend = (top, under) => [0, 1, 2].map((i) => top[i] * top[3] + under[i] * (1 - top[3])).concat(1);

/** @param {CSSStyleDeclaration} style */
export function opacityOf(style) {
  const { filter, maskImage, opacity } = style;
  if (maskImage !== 'none' && (CLEAR_GRADIENT.test(maskImage) || /^0px\b| 0px$/.test(style.maskSize))) return 0;
  if (filter !== 'none' && Number(/blur\(([\d.]+)px/.exec(filter)?.[1]) >= UNREADABLE_BLUR) return 0;
  const filtered = filter === 'none' ? 1 : Number(/opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1);
  return (opacity === '1' ? 1 : Number(opacity)) * filtered;
}

/** @param {Element} element */
const isPicture = (element) => element instanceof SVGElement || /^(img|video|canvas|iframe)$/.test(element.localName);

/**
 * Whether the text of `element` stands out from what is behind it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {number[]} backdrop The colour that the element's ancestors put behind it.
 * @param {Box} box
 */
export function legible(element, style, backdrop, box) {
  if (element instanceof SVGElement) {
    const alpha = style.fill.startsWith('rgb') ? rgba(style.fill)[3] : Number(style.fill !== 'none');
    return alpha * Number(style.fillOpacity) >= FAINTEST || style.stroke !== 'none';
  }
  if (TINY.test(style.fontSize)) return false;
  const ink = rgba(style.webkitTextFillColor);
  /** @param {number[]} behind */
  const standsOut = (behind) =>
    Math.max(Math.abs(ink[0] - behind[0]), Math.abs(ink[1] - behind[1]), Math.abs(ink[2] - behind[2])) * ink[3] > 12;
  if (standsOut(backdrop) || style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  if (ink[3] < FAINTEST) return climb(element, (at) => getComputedStyle(at).backgroundClip === 'text') !== null;

  // It looks like white on white, but a picture or a neighbour may lie between.
  /** @param {CSSStyleDeclaration} layer */
  const paintsOther = (layer) => {
    const colour = rgba(layer.backgroundColor);
    return layer.backgroundImage !== 'none' || (colour[3] > 0 && standsOut(blend(colour, backdrop)));
  };
  /** @param {Element} other */
  const liesBehind = (other) => {
    const shared = overlap(boxOf(other), box);
    return widthOf(shared) > 0 && heightOf(shared) > 0 && (isPicture(other) || paintsOther(getComputedStyle(other)));
  };
  let painted = false;
  climb(element, (at) => {
    const own = getComputedStyle(at);
    painted =
      own.backgroundImage !== 'none' ||
      ['::before', '::after'].some((pseudo) => paintsOther(getComputedStyle(at, pseudo))) ||
      (at.childElementCount < 50 &&
        elementsOf(at).some((child) => !holds(child, element) && [child, ...elementsOf(child)].some(liesBehind)));
    return painted || rgba(own.backgroundColor)[3] === 1;
  });
  return painted;
}

/**
 * The box that `clip` and `clip-path` leave of an element, if they cut it.
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 * @param {boolean} outOfFlow
 * @returns {Box | undefined}
 */
export function cutOut(style, box, outOfFlow) {
  const edges = outOfFlow && /^rect\((.*)\)/.exec(style.clip)?.[1].split(/,? /).map(parseFloat);
  if (edges) {
    const edge = (/** @type {number} */ i, /** @type {number} */ auto) => (Number.isNaN(edges[i]) ? auto : edges[i]);
    const [right, bottom] = [box.left + edge(1, widthOf(box)), box.top + edge(2, heightOf(box))];
    return { left: box.left + edge(3, 0), top: box.top + edge(0, 0), right, bottom };
  }
  const { clipPath } = style;
  if (clipPath === 'none') return undefined;
  const corners = /^polygon\((.*)\)/.exec(clipPath)?.[1].split(', ');
  if (/^(circle|ellipse)\(0(px|%)/.test(clipPath) || (corners && new Set(corners).size < 3)) {
    return { ...box, right: box.left };
  }
  const inset = /^inset\(([^()]*?)(?: round.*)?\)/.exec(clipPath)?.[1].split(' ');
  if (!inset) return undefined;
  const [top, right = top, bottom = top, left = right] = inset;
  /** @type {(length: string, whole: number) => number} */
  const pixels = (length, whole) => parseFloat(length) * (length.endsWith('%') ? whole / 100 : 1);
  return {
    left: box.left + pixels(left, widthOf(box)),
    top: box.top + pixels(top, heightOf(box)),
    right: box.right - pixels(right, widthOf(box)),
    bottom: box.bottom - pixels(bottom, heightOf(box)),
  };
}

/**
 * Something positioned that may lie over other things.
 * @typedef {object} Cover
 * @property {Element} element
 * @property {Box} box
 * @property {boolean} opaque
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
  if (above === false || holds(cover.element, element)) return false;
  if (above === undefined) {
    const { x, y } = centreOf(box);
    const stack = scopeOf(cover.element).elementsFromPoint(x, y);
    const [over, under] = [stack.indexOf(cover.element), stack.findIndex((at) => holds(at, element))];
    above = over < 0 ? cover.opaque && !layer && plainlyAbove(cover.element, element) : under < 0 || over < under;
    if (above && over >= 0 && stack[under] !== element && !climb(element, (at) => at.matches('[inert]'))) {
      above = getComputedStyle(element).pointerEvents !== 'none' || !layer;
    }
    cover.above.set(layer, above);
  }
  return above;
}

/**
 * Whether something with a negative `z-index` has gone behind a background, its own parent's included.
 * @param {Element} element
 * @param {Box} box
 */
export function isSunk(element, box) {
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
export const liesAround = ({ box }, inner) =>
  box.left <= inner.left + 2 &&
  box.top <= inner.top + 2 &&
  box.right >= inner.right - 2 &&
  box.bottom >= inner.bottom - 2;

/**
 * @param {Cover[]} covers Those that lie around `box`.
 * @param {Element} element
 * @param {Element | null} layer
 * @param {Box} box
 * @returns {'buried' | 'hidden' | 'veiled' | undefined} Veiled things show through, and cannot be reached.
 *   Hidden ones come out when the page scrolls or a sheet is closed.
 */
export function coverage(covers, element, layer, box) {
  /** @type {'veiled' | undefined} */
  let veiled;
  for (const cover of covers) {
    if (!liesAbove(cover, element, layer, box)) continue;
    if (cover.opaque)
      return climb(cover.element, (at) => /fixed|sticky/.test(getComputedStyle(at).position)) ? 'hidden' : 'buried';
    veiled = 'veiled';
  }
  return veiled;
}

/**
 * Whether an element without text is more than empty space.
 * @param {Element} element
 * @returns {boolean}
 */
export function drawsSomething(element) {
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const style = getComputedStyle(element);
  return (
    !(element instanceof HTMLElement) ||
    element.localName === 'img' ||
    style.content.includes('url(') ||
    rgba(style.backgroundColor)[3] > 0 ||
    `${style.backgroundImage} ${style.borderStyle} ${style.maskImage}` !== 'none none none' ||
    ['::before', '::after'].some((pseudo) => getComputedStyle(element, pseudo).content !== 'none') ||
    elementsOf(element).some(drawsSomething)
  );
}

/** @param {CSSStyleDeclaration} style */
export const hasInk = (style) => !TINY.test(style.fontSize) && rgba(style.color)[3] >= FAINTEST;

/**
 * Whether nothing shows through the element's own background.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export const isOpaque = (element, style) =>
  rgba(style.backgroundColor)[3] > 0.95 ||
  (element instanceof HTMLImageElement && /^(fill|cover)$/.test(style.objectFit) && isSolidImage(element)) ||
  (/^linear-gradient\((?!.*(?:rgba|\/|url))/.test(style.backgroundImage) &&
    style.backgroundSize === 'auto' &&
    style.backgroundClip !== 'text');
