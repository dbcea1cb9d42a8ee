// The text that a style sheet draws before and after an element.
import { roomy } from './dom.js';
import { FAINTEST, blend, legible, opacityOf, rgba } from './paint.js';
import { cutOut } from './shapes.js';
import { generatedText } from './styles.js';

/** @typedef {import('./dom.js').Box} Box */

const TELLING = /[\p{L}\p{N}✓✔✗✘★\p{Emoji_Presentation}]/u;
/** Beside a number these change its meaning. Elsewhere they are bullets and dividers. */
const SIGN = /^\s*[\p{Sc}%°]\s*$|^[−+-]$/u;
const AMOUNT = /^\s*\p{Sc}?\d[\d.,\s]*[\p{Sc}%]?\s*$/u;
/** In pixels: an offset that is meant to take something off the page. */
const FAR_AWAY = -999;

/**
 * A pseudo-element cannot be measured, so this goes by its style.
 * @param {CSSStyleDeclaration} style
 * @param {Box} around Its element's box.
 */
function isPutAway(style, around) {
  const cut = cutOut(style, around, /absolute|fixed/.test(style.position));
  return (
    (cut && !roomy(cut)) ||
    /^matrix\((?:0, 0,|[^,]+, [^,]+, 0, 0,)/.test(style.transform) ||
    /(?:^| )0(?: |$)/.test(style.scale) ||
    (style.overflow !== 'visible' && [style.width, style.height].some((size) => parseFloat(size) < 2)) ||
    [style.left, style.top, style.textIndent].some((offset) => parseFloat(offset) <= FAR_AWAY)
  );
}

/**
 * What a person can read in a `::before` or `::after`, apart from decoration.
 * @param {Element} element
 * @param {string} pseudo
 * @param {Box} box
 * @param {number[]} backdrop
 */
export function shownGenerated(element, pseudo, box, backdrop) {
  const text = generatedText(element, pseudo);
  if (!TELLING.test(text) && !(SIGN.test(text) && AMOUNT.test(element.textContent))) return '';
  const style = getComputedStyle(element, pseudo);
  const behind = blend(rgba(style.backgroundColor), backdrop);
  return opacityOf(style) >= FAINTEST && !isPutAway(style, box) && legible(element, style, behind, box) ? text : '';
}
