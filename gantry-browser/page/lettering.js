// What a person can read of one text node.
import { boxOf, heightOf, overlap, roomy } from './dom.js';
import { legible } from './paint.js';

/** @typedef {import('./dom.js').Box} Box */

const range = new Range();

/**
 * The part of a long text from the first character that has `begun` to the first that has `ended`.
 * @param {Text} node
 * @param {(at: Box) => boolean} begun
 * @param {(at: Box) => boolean} ended
 */
function partOf(node, begun, ended) {
  const { data } = node;
  /** @param {(line: Box) => boolean} reached */
  const firstOffset = (reached) => {
    let [low, high] = [0, data.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      // Collapsed white space has no box, so measure up to the next drawn character.
      const drawnAt = middle + Math.max(0, data.slice(middle, middle + 200).search(/\S/));
      range.setStart(node, drawnAt);
      range.setEnd(node, drawnAt + 1);
      if (reached(boxOf(range))) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return data.slice(firstOffset(begun), firstOffset(ended));
}

/** @param {Text} node */
export function textBox(node) {
  range.selectNodeContents(node);
  return boxOf(range);
}

/**
 * A line is drawn through an element's descendants too, though their own style does not say so.
 * @param {CSSStyleDeclaration} style
 * @param {boolean} inStruck
 */
export const isStruck = (style, inStruck) =>
  style.textDecorationLine.includes('line-through') ||
  (inStruck && style.float === 'none' && !style.display.startsWith('inline-'));

/** In pixels: about the width of a space. */
const WORD_GAP = 3;

/**
 * Whether only a margin parts two pieces of text.
 * @param {{text: string, box: Box} | undefined} before
 * @param {{text: string, box: Box}} next
 */
export const standsApart = (before, next) =>
  before !== undefined &&
  next.box.left - before.box.right > WORD_GAP &&
  /^[\p{L}\p{N}]{2}$/u.test(before.text.slice(-1) + next.text[0]);

/** How one element draws its text. Its style is read once, and only if some of the text is in sight. */
export class Lettering {
  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {{clip: Box, backdrop: number[], struck: boolean}} setting
   */
  constructor(element, style, setting) {
    this.element = element;
    this.style = style;
    this.setting = setting;
    /** @type {boolean | undefined} */
    this.readable = undefined;
    this.masked = this.preformatted = false;
  }

  /**
   * @param {Text} node
   * @param {string} text
   * @param {Box} whole The node's box.
   * @returns {{text: string, box: Box} | undefined} What shows of it, if anything.
   */
  read(node, text, whole) {
    const { style, setting } = this;
    const box = overlap(whole, setting.clip);
    if (!roomy(box) || heightOf(box) < Math.min(heightOf(whole) / 3, 5)) return undefined;
    if (this.readable === undefined) {
      this.readable = legible(this.element, style, setting.backdrop, box);
      this.masked = style.getPropertyValue('-webkit-text-security') !== 'none';
      this.preformatted = style.whiteSpaceCollapse !== 'collapse';
    }
    if (!this.readable) return undefined;
    if (this.masked) return { text: '••••', box };
    if (heightOf(whole) - heightOf(box) > 8) {
      const begun = (/** @type {Box} */ at) => at.bottom > box.top + 4;
      text = partOf(node, begun, (at) => at.top > box.bottom - 4);
    } else if (whole.right - box.right > 200 && style.textOverflow === 'clip' && range.getClientRects().length === 1) {
      const ended = (/** @type {Box} */ at) => at.left > box.right;
      text = partOf(node, () => true, ended);
    }
    return { text: setting.struck ? text.replace(/\S(?:.*\S)?/s, '~~$&~~') : text, box };
  }
}
