// Image maps, whose links have a shape on a picture and no box of their own.
import { boxOf, elementAt, heightOf, scopeOf, widthOf } from './dom.js';
import { Refusal } from './text.js';

/** @typedef {import('./dom.js').Box} Box */

const SPOTS = [0.5, 0.3, 0.7, 0.1, 0.9];

/**
 * @param {HTMLAreaElement} area
 * @param {Box} picture
 * @returns {Box} The box around its shape.
 */
export function boxOfArea(area, picture) {
  const numbers = area.coords.match(/-?[\d.]+/g)?.map(Number) ?? [];
  if (/^default$/i.test(area.shape)) return picture;
  const [x, y, radius] = numbers;
  const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, i) => i % 2 === axis));
  return {
    left: picture.left + Math.min(...xs),
    top: picture.top + Math.min(...ys),
    right: picture.left + Math.max(...xs),
    bottom: picture.top + Math.max(...ys),
  };
}

/** @param {Element} image */
export function areasOf(image) {
  const name = CSS.escape(image.getAttribute('usemap')?.slice(1) ?? '');
  const map = name && scopeOf(image).querySelector(`map[name="${name}"], map#${name}`);
  return map ? [...map.querySelectorAll('area')].filter((area) => area.hasAttribute('href')) : [];
}

/**
 * A point at which the pointer reaches `area`, scrolling its picture into view if need be.
 * @param {HTMLAreaElement} area
 * @param {string} title
 */
export function aimAtArea(area, title) {
  const images = [...scopeOf(area).querySelectorAll('img[usemap]')].filter((image) => areasOf(image).includes(area));
  for (const scrolled of [false, true]) {
    for (const image of images) {
      if (scrolled) image.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
      const box = boxOfArea(area, boxOf(image));
      const points = SPOTS.flatMap((down) =>
        SPOTS.map((across) => ({ x: box.left + widthOf(box) * across, y: box.top + heightOf(box) * down })),
      );
      const point = points.find((at) => Number.isFinite(at.x + at.y) && elementAt(at) === area);
      if (point) return { ...point, title, scrolled };
    }
  }
  throw new Refusal(`${title} is covered or hidden. Nothing was done. Observe again.`);
}
