// What `clip` and `clip-path` leave of an element.
import { heightOf, widthOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

/** @param {string} list */
const lengthsIn = (list) => list.match(/calc\([^)]*\)|[^\s,]+/g) ?? [];

/**
 * @param {string} length A computed one: pixels, a percentage of `whole`, or their sum. `NaN` for any other.
 * @param {number} whole
 */
function inPixels(length, whole) {
  const terms = length.replaceAll('- ', '-').match(/-?[\d.]+(?:px|%)/g) ?? ['NaN'];
  return terms.reduce((sum, term) => sum + parseFloat(term) * (term.endsWith('%') ? whole / 100 : 1), 0);
}

/**
 * The least and greatest x and y of a shape, within a box of this size.
 * @type {Record<string, (given: string, width: number, height: number) => number[]>}
 */
const BOUNDS = {
  inset(given, width, height) {
    const [top = '', right = top, bottom = top, left = right] = lengthsIn(given.split(' round')[0]);
    return [
      inPixels(left, width),
      inPixels(top, height),
      width - inPixels(right, width),
      height - inPixels(bottom, height),
    ];
  },
  circle(given, width, height) {
    const radius = inPixels(lengthsIn(given)[0] ?? '', Math.hypot(width, height) / Math.SQRT2);
    return BOUNDS.ellipse(`${radius}px ${radius}px ${/at .*/.exec(given)?.[0] ?? ''}`, width, height);
  },
  ellipse(given, width, height) {
    const [wide = '', high = '', , across = '50%', down = '50%'] = lengthsIn(given);
    const [x, y] = [inPixels(across, width), inPixels(down, height)];
    const [toSide, toTop] = [inPixels(wide, width), inPixels(high, height)];
    return [x - toSide, y - toTop, x + toSide, y + toTop];
  },
  polygon(given, width, height) {
    const lengths = lengthsIn(given);
    const [xs, ys] = [width, height].map((whole, axis) =>
      lengths.filter((_, i) => i % 2 === axis).map((length) => inPixels(length, whole)),
    );
    return new Set(given.split(', ')).size < 3
      ? [0, 0, 0, 0]
      : [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  },
};

/**
 * The box around what is left of an element, if anything cuts it.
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
  const [, shape, given] = /^(\w+)\((.*)\)/.exec(clipPath) ?? [];
  const bounds = BOUNDS[shape]?.(given, widthOf(box), heightOf(box));
  if (!bounds || bounds.some(Number.isNaN)) return undefined;
  const [left, top, right, bottom] = bounds;
  return { left: box.left + left, top: box.top + top, right: box.left + right, bottom: box.top + bottom };
}
