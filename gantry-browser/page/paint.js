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

/** @param {string} filter */
const blurOf = (filter) => Number(/blur\(([\d.]+)px/.exec(filter)?.[1] ?? 0);

/** @param {string} shadows Computed ones, each ending in its blur. */
const hasSharpShadow = (shadows) =>
  [...shadows.matchAll(/([\d.]+)px(?:,|$)/g)].some(([, blur]) => Number(blur) < UNREADABLE_BLUR);

/** @param {CSSStyleDeclaration} style */
export function opacityOf(style) {
  const { filter, maskImage, opacity } = style;
  if (maskImage !== 'none' && (CLEAR_GRADIENT.test(maskImage) || /^0px\b| 0px$/.test(style.maskSize))) return 0;
  if (filter !== 'none' && blurOf(filter) >= UNREADABLE_BLUR) return 0;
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
  if (standsOut(backdrop) || hasSharpShadow(style.textShadow) || parseFloat(style.webkitTextStrokeWidth) > 0)
    return true;
  if (ink[3] < FAINTEST) return climb(element, (at) => getComputedStyle(at).backgroundClip === 'text') !== null;
  const { textShadow, mixBlendMode, filter, boxShadow } = style;
  const flood = /^(\w+\([^)]*\)) 0px 0px 0px \d{2,}px inset/.exec(boxShadow)?.[1];
  if (flood && standsOut(blend(rgba(flood), backdrop))) return true;
  if (textShadow !== 'none' || /difference|exclusion|invert\(1/.test(mixBlendMode + filter)) return true;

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
export function isOpaque(element, style, fill) {
  const filled =
    fill[3] > 0.95 ||
    blurOf(style.backdropFilter) >= 2 * UNREADABLE_BLUR ||
    (element instanceof HTMLImageElement && /^(fill|cover)$/.test(style.objectFit) && isSolidImage(element)) ||
    (/^linear-gradient\((?!.*(?:rgba|\/|url))/.test(style.backgroundImage) &&
      style.backgroundSize === 'auto' &&
      style.backgroundClip !== 'text');
  return (
    filled &&
    style.mixBlendMode === 'normal' &&
    !/rgba\(|url\(|exclude|subtract/.test(style.maskImage + style.maskComposite)
  );
}
