// Image maps, whose links have a shape on a picture and no box of their own.
import { scopeOf } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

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
 * The pictures on which `element` has its shape, if it is a link of an image map.
 * @param {Element} element
 */
export const picturesOf = (element) =>
  element instanceof HTMLAreaElement
    ? [...scopeOf(element).querySelectorAll('img[usemap]')].filter((image) => areasOf(image).includes(element))
    : [];
