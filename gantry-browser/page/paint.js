// Whether something that has a place on the screen can be seen there.
import { isSolidImage } from './pixels.js';
import { boxOf, climb, elementsOf, heightOf, holds, overlap, widthOf } from './dom.js';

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
export const blend = (top, under) =>
  top[3] === 1 ? top : [0, 1, 2].map((i) => top[i] * top[3] + under[i] * (1 - top[3])).concat(1);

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
 * @param {number[]} fill Its background colour.
 */
export const isOpaque = (element, style, fill) =>
  fill[3] > 0.95 ||
  (element instanceof HTMLImageElement && /^(fill|cover)$/.test(style.objectFit) && isSolidImage(element)) ||
  (/^linear-gradient\((?!.*(?:rgba|\/|url))/.test(style.backgroundImage) &&
    style.backgroundSize === 'auto' &&
    style.backgroundClip !== 'text');
