// What a scan hands down from an element to its children.
import { isPageLocked, reachOf } from './layout.js';

/** @typedef {import('./dom.js').Box} Box */

/**
 * What an element inherits from its ancestors.
 * @typedef {object} Setting
 * @property {Box} clip What clips children in the flow.
 * @property {Box} absoluteClip What clips absolutely positioned descendants.
 * @property {Box} fixedClip
 * @property {number} opacity
 * @property {number[]} backdrop
 * @property {Element | null} layer
 * @property {boolean} shadowed It is in a shadow tree, of which the document's style sheets say nothing.
 * @property {boolean} afloat Inside something out of the flow that has no background of its own.
 * @property {boolean} flipped Its back is turned to the viewer.
 * @property {boolean} struck
 * @property {string} cursor
 * @property {boolean} inLink
 * @property {import('./scan.js').Seen[]} out
 */

/**
 * That of the root, and of what is in the top layer.
 * @param {Box} view
 * @param {boolean} whole What scrolling can bring in counts as shown.
 * @param {Setting['out']} out
 * @returns {Setting}
 */
export function rootSetting(view, whole, out) {
  const reach = whole ? reachOf(document.scrollingElement ?? document.documentElement, view) : view;
  const clip = whole && isPageLocked('overflowX') ? { ...reach, left: view.left, right: view.right } : reach;
  const scheme = getComputedStyle(document.documentElement).colorScheme;
  const dark =
    scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
  const backdrop = dark ? [18, 18, 18, 1] : [255, 255, 255, 1];
  return {
    clip,
    absoluteClip: clip,
    fixedClip: view,
    opacity: 1,
    backdrop,
    layer: null,
    shadowed: false,
    afloat: false,
    flipped: false,
    struck: false,
    cursor: 'auto',
    inLink: false,
    out,
  };
}
