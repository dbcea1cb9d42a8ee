// What only its pixels say about a canvas or an image.
import { canvases, missed } from './bridge.js';

const MOST_PIXELS = 1920 * 1080;
const SAMPLE_SIDE = 8;

/**
 * @param {HTMLCanvasElement | HTMLImageElement} picture
 * @param {number} width
 * @param {number} height
 * @returns {Uint32Array | undefined} Nothing for a picture from another origin, or a broken one.
 */
function pixelsOf(picture, width, height) {
  try {
    const copy = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    copy?.drawImage(picture, 0, 0, width, height);
    return copy ? new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether a canvas is sure to show nothing.
 * @param {Element} canvas
 */
export function isBlankCanvas(canvas) {
  if (!(canvas instanceof HTMLCanvasElement) || missed.start) return false;
  const readable = canvases.get(canvas);
  // One that nobody was heard to draw on is empty, unless another window's script can reach it.
  if (readable === undefined) return window === top && !window.length;
  const { width, height } = canvas;
  return (
    readable && width * height <= MOST_PIXELS && pixelsOf(canvas, width, height)?.every((pixel) => !pixel) === true
  );
}

/** @type {WeakMap<HTMLImageElement, {source: string, solid: boolean}>} */
const solidity = new WeakMap();

/**
 * Whether nothing shows through an image.
 * @param {HTMLImageElement} image
 */
export function isSolidImage(image) {
  const source = image.currentSrc;
  if (!image.complete || !image.naturalWidth) return false;
  let known = solidity.get(image);
  if (known?.source !== source) {
    const solid =
      /\.jpe?g\b/.test(source) || pixelsOf(image, SAMPLE_SIDE, SAMPLE_SIDE)?.every((pixel) => pixel >>> 24 > 250);
    solidity.set(image, (known = { source, solid: solid === true }));
  }
  return known.solid;
}
