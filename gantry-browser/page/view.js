// The observation: one node a line, indented by containment.

import { isBlankCanvas } from './pixels.js';
import { afterReply, listening } from './bridge.js';
import { areaOf, boxOf, heightOf, overlap, placementOf, viewportBox, widthOf } from './dom.js';
import { hintsOf } from './hints.js';
import { isPageLocked, scrollsViewport } from './layout.js';
import { columnName } from './names.js';
import { isText, outline } from './outline.js';
import { Look, entryOf } from './refs.js';
import { CONTROL_ROLES } from './roles.js';
import { scan } from './scan.js';
import { essence, quote, shorten, tidy } from './text.js';
import { isDisabled, isInert, marksOf, statesOf } from './values.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./outline.js').Item} Item */

const MOST_LINE_CHARS = 2000;
const SMALLEST_CANVAS = 64 * 64;

/**
 * What scrolling would bring in, in lengths of the scroller: `2 above`, `0.5 below`.
 * @param {Element} scroller
 */
export function beyond(scroller) {
  const { scrollTop, scrollLeft, clientHeight, clientWidth } = scroller;
  const spareY = scroller.scrollHeight - clientHeight;
  const spareX = scrollsViewport(scroller) && isPageLocked('overflowX') ? 0 : scroller.scrollWidth - clientWidth;
  // A reversed scroller counts back from its end.
  const above = scrollTop < 0 ? spareY + scrollTop : scrollTop;
  const left = scrollLeft < 0 ? spareX + scrollLeft : scrollLeft;
  const sides = {
    above: above / clientHeight,
    below: (spareY - above) / clientHeight,
    left: left / clientWidth,
    right: (spareX - left) / clientWidth,
  };
  const rounded = (/** @type {number} */ screens) =>
    screens < 1 ? Math.max(0.1, Number(screens.toFixed(1))) : Math.round(screens);
  return Object.entries(sides)
    .filter(([, screens]) => screens > 0.01 && screens < Infinity)
    .map(([side, screens], i) => `${rounded(screens)}${i ? '' : ' screens'} ${side}`)
    .join(', ');
}

/**
 * The line of something that has a ref, without indentation.
 * @param {Look} look
 * @param {import('./scan.js').Seen} seen
 * @param {string} role
 * @param {string} name
 */
export function refLine(look, seen, role, name) {
  const isControl = CONTROL_ROLES.has(role);
  const leadingText =
    role === 'row' || role === 'listitem' ? tidy(seen.children.find((child) => child.role === 'text')?.text) : '';
  const id = look.ref(seen.element, role, name || leadingText, isControl);
  const words = [`e${id}`, role];
  if (name) words.push(quote(shorten(name, MOST_LINE_CHARS)));
  words.push(...hintsOf(seen.element, role, !name && !seen.children.some((child) => child.role === 'text')));
  const column = isControl && !name && columnName(seen.element);
  if (column) words.push(`column=${quote(shorten(column, 80))}`);
  if (isControl) words.push(...statesOf(seen.element, role, name));
  else words.push(...marksOf(seen.element));
  if (seen.scrolls) words.push(`(${beyond(seen.element)})`);
  if (seen.covered) words.push('covered');
  else if (isControl && isInert(seen.element)) words.push('inert');
  return { id, line: words.join(' ') };
}

/**
 * @param {Item[]} items
 * @param {Map<string, number>} counts
 */
function countLinks(items, counts) {
  for (const { role, name, children } of items) {
    if (role === 'link') counts.set(name, (counts.get(name) ?? 0) + 1);
    if (children.length) countLinks(children, counts);
  }
  return counts;
}

/**
 * Whether a canvas shows nothing, and is not there to be drawn on.
 * @param {import('./scan.js').Seen} canvas
 */
const isEffectsLayer = ({ element, pressable }) => !pressable && !listening.has(element) && isBlankCanvas(element);

class Writer {
  constructor() {
    this.look = new Look(true);
    /** One line says that a dialog covers the rest, so that opening it does not change every line. */
    this.saidCovered = false;
    /** @type {string[]} */
    this.lines = [];
    /** @type {{line: number, owner: number, view: Box, x: number, y: number, scale: number}[]} */
    this.frames = [];
    /** @type {{id: number, box: Box}[]} */
    this.marks = [];
    this.needsImage = document.contentType === 'application/pdf' || document.contentType.startsWith('image/');
  }

  /**
   * @param {Item[]} items
   * @param {string} indent
   * @param {boolean} inRow Neighbouring texts are cells, and share a line.
   */
  write(items, indent, inRow) {
    let joinable = false;
    for (const item of items) {
      if (!isText(item)) this.node(item, indent);
      else if (joinable) this.lines[this.lines.length - 1] += ` ${quote(item.name)}`;
      else this.text(item.name, indent);
      joinable = inRow && isText(item) && this.lines[this.lines.length - 1].length < MOST_LINE_CHARS;
    }
  }

  /**
   * @param {string} text
   * @param {string} indent
   */
  text(text, indent) {
    const pieces = text.length > MOST_LINE_CHARS ? (text.match(/[^]{1,2000}(?=\s|$)|[^]{1,2000}/g) ?? []) : [text];
    for (const piece of pieces) this.lines.push(indent + quote(piece));
  }

  /**
   * @param {Item} item
   * @param {string} indent
   */
  node({ seen, role, name, acts, children }, indent) {
    const isRow = role === 'row' || role === 'listitem';
    const cells = [];
    while (isRow && cells.length < children.length && isText(children[cells.length]))
      cells.push(children[cells.length].name);
    let line = name ? `${role} ${quote(name)}` : role;
    if (acts) {
      const shown = refLine(this.look, seen, role, name);
      line = this.saidCovered && seen.covered ? shown.line.replace(/ covered$/, '') : shown.line;
      this.marks.push({ id: shown.id, box: seen.box });
      if (role === 'frame') this.frame(seen, shown.id);
    } else if (role === 'img' && !name) {
      line = [line, ...hintsOf(seen.element.firstElementChild ?? seen.element, role, true)].join(' ');
    } else if (role === 'progressbar' || role === 'meter') {
      line = [line, ...statesOf(seen.element, role, name)].join(' ');
    }
    this.needsImage ||=
      role === 'embed' || (role === 'canvas' && areaOf(seen.box) >= SMALLEST_CANVAS && !isEffectsLayer(seen));
    this.lines.push(cells.reduce((start, cell) => `${start} ${quote(cell)}`, indent + line));
    if (children.length > cells.length) this.write(children.slice(cells.length), `${indent} `, isRow);
  }

  /**
   * @param {import('./scan.js').Seen} seen
   * @param {number} owner
   */
  frame({ element, box }, owner) {
    const { x, y, scale } = placementOf(element);
    const [left, top] = [(box.left - x) / scale, (box.top - y) / scale];
    const view = { left, top, right: left + widthOf(box) / scale, bottom: top + heightOf(box) / scale };
    this.frames.push({ line: this.lines.length, owner, view, x, y, scale });
  }
}

/** @type {string[]} */
let lastLines = [];

/**
 * Whether the last view had these words, in this order.
 * @param {string} text
 */
export const wasInView = (text) =>
  essence(
    lastLines
      .join()
      .match(/"(?:[^"\\]|\\.)*"/g)
      ?.join() ?? '',
  ).includes(essence(text));

/**
 * @param {Box | null} part What shows of this frame; null for all of its viewport.
 * @param {boolean} withMarks
 */
export function view(part, withMarks) {
  const writer = new Writer();
  const items = outline(scan(overlap(part ?? viewportBox(), viewportBox())));
  for (const [name, count] of countLinks(items, new Map())) if (count === 1) writer.look.loneLinks.add(name);
  const popup = items.findLast((item) => /dialog$|^menu$|^listbox$/.test(item.role) && !item.seen.covered);
  const acting = items.filter((item) => item.acts && item !== popup);
  writer.saidCovered =
    popup !== undefined && acting.length > 0 && acting.every(({ seen }) => seen.covered || isDisabled(seen.element));
  writer.write(items, '', false);
  if (writer.saidCovered) writer.lines.push(`(all outside the ${popup?.role} is covered)`);
  afterReply.push(() => writer.look.finish());
  const outside = document.scrollingElement && beyond(document.scrollingElement);
  if (outside) writer.lines.push(`(${outside})`);
  const { lines, frames, needsImage } = writer;
  lastLines = lines;
  const marks = withMarks || needsImage ? writer.marks : [];
  for (const { id } of marks) entryOf(id).pictured = boxOf(entryOf(id).element);
  return {
    title: document.title,
    lines,
    frames,
    marks,
    needsImage,
    size: [innerWidth, innerHeight],
    scroll: { x: scrollX, y: scrollY },
  };
}
