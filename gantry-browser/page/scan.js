// Walks the rendered tree and keeps what a person can see: in the viewport, or anywhere that
// scrolling reaches. Observing, finding and reading all start from this one walk.
import { numberOf } from './numbers.js';
import { areasOf, boxOfArea } from './areas.js';
import { RowSpans } from './spans.js';
import { Lettering, textBox } from './lettering.js';
import { suspect } from './closed.js';
import { listening } from './bridge.js';
import { areaOf, boxOf, childrenOf, holds, labelsOf, overlap, roomy, rootOf, viewportBox } from './dom.js';
import { confine, isPageLocked, reachOf } from './layout.js';
import {
  FAINTEST,
  blend,
  coverage,
  cutOut,
  drawsSomething,
  hasInk,
  isOpaque,
  isSunk,
  legible,
  liesAround,
  opacityOf,
  rgba,
} from './paint.js';
import { Pruner } from './prune.js';
import { drawingOf, isDecoration, isRestyled, showsItself, standsBehindDrawing } from './restyled.js';
import { CONTROL_ROLES, roleOf, wordSet } from './roles.js';
import { generatedText, mayGenerate, styleOf } from './styles.js';
import { secretIn } from './values.js';

/** @typedef {import('./dom.js').Box} Box */

/**
 * One thing seen: a piece of text, or an element that matters with what it contains.
 * @typedef {object} Seen
 * @property {Element} element For text, the element that holds it.
 * @property {string} role `text`, an accessibility role, or `clickable`, `draggable`, `scrollable`, `generic`.
 * @property {Box} box The part that shows.
 * @property {Element | null} layer The nearest positioned ancestor.
 * @property {Seen[]} children
 * @property {string} text
 * @property {number} run Pieces of text with the same number flow together.
 * @property {Element} [face] The label that is drawn in place of a hidden control.
 * @property {boolean} [preformatted]
 * @property {boolean} [pressable] It reacts to the pointer without being a control.
 * @property {boolean} [scrolls]
 * @property {boolean} [covered]
 * @property {boolean} [numbers] It is a list item's number.
 * @property {boolean} [worded] A link whose name can only be its text, all of which shows.
 */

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
 * @property {string} cursor
 * @property {Seen[]} out
 */

const NEVER_DRAWN = wordSet('script style head template noscript link meta title desc defs datalist');
const SEALED = wordSet('input textarea option iframe frame canvas img video audio embed progress meter');
const KEPT_ROLES = wordSet(
  'heading img row listitem cell gridcell columnheader rowheader dialog alertdialog alert menu progressbar meter ' +
    'frame canvas embed video audio',
);
const INLINE_LISTENERS = '[onclick], [ondblclick], [onmousedown], [onmouseup], [onpointerdown]';
/** Most elements are wrappers with none of these attributes, which one question settles. */
const MARKED = `${INLINE_LISTENERS}, [role], [contenteditable], [draggable], [tabindex], [title], [aria-label], [aria-labelledby], [aria-hidden]`;
const WRAPPERS = wordSet('div span p code pre b i em strong small sup ul ol dl dt dd section nav main tbody');
const GRIPS = /^(?:grab|move|\w+-resize)$/;

/**
 * Whether a control that shows no text has nothing but that text to be seen by.
 * @param {Seen} control
 */
const isUnseenLink = ({ element, role }) =>
  (role === 'link' || role === 'button') &&
  childrenOf(element).some((child) => child instanceof Text && child.data.trim()) &&
  !drawsSomething(element);

class Scan {
  /**
   * @param {Box | null} view
   * @param {import('./sieve.js').WordSieve} [sieve]
   */
  constructor(view, sieve) {
    this.whole = !view;
    this.view = view ?? viewportBox();
    this.pruner = view ? new Pruner(view) : sieve;
    /** Counts all that is more than plain words in inline wrappers, or shows less. */
    this.unusual = 0;
    this.spans = new RowSpans();
    this.run = 0;
    /** Whether anything may lie over anything else. */
    this.layered = false;
    /** @type {import('./paint.js').Cover[]} */
    this.covers = [];
    /** @type {Set<Element | null>} */
    this.sunkLayers = new Set();
    /** @type {Set<Element>} */
    this.controls = new Set();
    /** @type {Element | undefined} */
    this.modal = undefined;
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Box} box
   * @param {Setting} setting
   */
  add(element, role, box, setting, text = '') {
    /** @type {Seen} */
    const seen = {
      element,
      role,
      box,
      layer: setting.layer,
      children: [],
      text,
      run: this.run,
      face: undefined,
      preformatted: false,
      pressable: false,
      scrolls: false,
      covered: false,
      worded: false,
      numbers: false,
    };
    setting.out.push(seen);
    return seen;
  }

  /**
   * @param {Element} element
   * @param {Setting} outer
   */
  element(element, outer) {
    const tag = element.localName;
    this.unusual++;
    if (NEVER_DRAWN.has(tag)) return;
    if (tag === 'br') return void this.run++;
    const box = boxOf(element);
    if (this.pruner?.isOutOfSight(element, box, outer)) return void this.run++;
    const style = this.whole ? getComputedStyle(element) : styleOf(element);
    const { display, position } = style;
    const boxless = display === 'contents';
    if (display === 'none' || (!boxless && !roomy(box) && !element.checkVisibility())) return;

    const outOfFlow = position === 'absolute' || position === 'fixed';
    const onTop = outOfFlow && element.matches(':modal, :popover-open');
    if (onTop && element.matches(':modal')) this.modal = element;
    const base = onTop ? this.rootSetting(outer.out) : outer;
    const opacity = base.opacity * opacityOf(style);
    const inherited = !outOfFlow ? base.clip : position === 'fixed' ? base.fixedClip : base.absoluteClip;
    const cut = boxless ? undefined : cutOut(style, box, outOfFlow);
    const clip = cut ? overlap(inherited, cut) : inherited;
    const shown = overlap(box, clip);
    const visible = style.visibility === 'visible';
    const marked = element.hasAttributes() && element.matches(MARKED);
    const wraps = !marked && WRAPPERS.has(tag);
    const role = wraps ? '' : roleOf(element);
    if (opacity < FAINTEST) {
      const drawnByPage = base.opacity >= FAINTEST && visible && roomy(shown) && standsBehindDrawing(element);
      if (drawnByPage) this.control(element, role, shown, outer);
      return;
    }

    const drawing = !roomy(shown) && visible && drawingOf(element);
    if (drawing && roomy(overlap(boxOf(drawing), inherited)))
      return void this.control(element, role, overlap(boxOf(drawing), inherited), outer);

    const inline = display === 'inline' || boxless;
    /** @type {Setting} */
    const setting = { ...base, clip, opacity, layer: position === 'static' ? base.layer : element };
    setting.shadowed = outer.shadowed;
    if (cut) setting.absoluteClip = setting.fixedClip = clip;
    const scrolls = !inline && confine(element, style, box, setting, this.whole);
    if (setting.flipped && style.backfaceVisibility === 'hidden') return;
    const fill = rgba(style.backgroundColor);
    if (fill[3] > 0) setting.backdrop = blend(fill, base.backdrop);
    if (setting.layer === element && Number(style.zIndex) < 0) this.sunkLayers.add(element);
    suspect(element, tag, inline);

    const breaks = !inline && (display === 'block' || !/^inline|^ruby|math$/.test(display));
    if (breaks) this.run++;
    else if (!inline && outer.out.at(-1)?.role === 'text') this.space(outer);
    // What holds only floats, or things out of the flow, has no size of its own.
    const showing =
      visible &&
      (roomy(shown) ||
        ((CONTROL_ROLES.has(role) || listening.has(element)) && !roomy(box) && element.childElementCount > 0));
    if (outOfFlow) setting.afloat = true;
    // A sheet is often a see-through positioned wrapper around a plain opaque block.
    if (
      showing &&
      (position !== 'static' || (!inline && fill[3] > 0.95 && (setting.afloat || style.zIndex !== 'auto')))
    ) {
      this.layered = true;
      const opaque = opacity > 0.95 && isOpaque(element, style);
      if (opaque) setting.afloat = false;
      if (opaque || (outOfFlow && (fill[3] > 0 || position === 'fixed') && style.pointerEvents !== 'none')) {
        this.covers.push({ element, box: shown, opaque, above: new Map() });
      }
    }
    const seen = showing ? this.classify(element, role, style, shown, { scrolls, marked }, setting) : undefined;
    if (wraps && display === 'inline' && showing && !seen) this.unusual--;
    const usual = this.unusual;
    if (seen) setting.out = seen.children;
    if (tag === 'img' && showing) this.areas(element, box, shown, setting);
    const number =
      display === 'list-item' && seen?.role === 'listitem' && box.top > clip.top - 8 && numberOf(element, style);
    if (number && hasInk(style)) {
      this.add(element, 'text', shown, setting, number).numbers = true;
      this.run++;
    }
    const closed = tag === 'select' ? role === 'combobox' : SEALED.has(tag) || role === 'frame';
    if (!closed && !secretIn(element) && (inline || style.contentVisibility !== 'hidden')) {
      // The only text of an inline element in plain sight has that element's box, and need not be measured.
      const hugs =
        display === 'inline' && areaOf(shown) === areaOf(box) && roomy(box) && element instanceof HTMLElement;
      this.content(element, tag, style, setting, {
        visible,
        shown: showing ? shown : undefined,
        hugged: hugs ? box : undefined,
      });
      if (seen && tag === 'a') seen.worded = !marked && this.unusual === usual && seen.children.length > 0;
    }
    if (seen && !seen.children.length && (roomy(shown) ? isUnseenLink(seen) : !this.hasDrawnChild(element, clip)))
      outer.out.pop();
    if (breaks) this.run++;
  }

  /**
   * @param {Element} image
   * @param {Box} box
   * @param {Box} shown
   * @param {Setting} setting
   */
  areas(image, box, shown, setting) {
    for (const area of areasOf(image)) {
      const part = overlap(boxOfArea(area, box), shown);
      const seen = roomy(part) && this.control(area, 'link', part, setting);
      if (seen) seen.face = image;
    }
  }

  /**
   * @param {Element} element
   * @param {Box} clip
   */
  hasDrawnChild(element, clip) {
    return [...element.children].some((child) => roomy(overlap(boxOf(child), clip)));
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Box} box
   * @param {Setting} setting
   */
  control(element, role, box, setting) {
    if (this.controls.has(element)) return undefined;
    this.controls.add(element);
    return this.add(element, role, box, setting);
  }

  /**
   * Records the element if it is more than a wrapper.
   * @param {Element} element
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Box} box
   * @param {{scrolls: boolean, marked: boolean}} traits
   * @param {Setting} setting
   */
  classify(element, role, style, box, { scrolls, marked }, setting) {
    // The parts of a link are the link, whatever the cursor over them.
    const cursor = role === 'link' || setting.cursor === 'link' ? 'link' : style.cursor;
    const ownCursor = cursor === setting.cursor ? '' : cursor;
    setting.cursor = cursor;
    const labelled = element instanceof HTMLLabelElement && element.control;
    if (labelled) {
      const hidden =
        isRestyled(labelled) && !showsItself(labelled) && this.control(labelled, roleOf(labelled), box, setting);
      if (hidden) hidden.face = element;
      return undefined;
    }
    let seen;
    if (CONTROL_ROLES.has(role)) seen = this.control(element, role, box, setting);
    else {
      const draggable =
        (marked && element.getAttribute('draggable') === 'true') || (ownCursor && GRIPS.test(ownCursor));
      const reacts =
        listening.has(element) ||
        (marked && (element.matches(INLINE_LISTENERS) || element.getAttribute('tabindex') === '0'));
      const pressable =
        draggable ||
        ownCursor === 'pointer' ||
        (reacts &&
          !scrolls &&
          element !== document.body &&
          element !== document.documentElement &&
          areaOf(box) < areaOf(this.view) / 2);
      const named = marked && element.matches(`[aria-label], [aria-labelledby]${this.whole ? ', [title]' : ''}`);
      if (KEPT_ROLES.has(role)) seen = this.add(element, role, box, setting);
      else if (pressable) seen = this.add(element, draggable ? 'draggable' : 'clickable', box, setting);
      else if (scrolls) seen = this.add(element, 'scrollable', box, setting);
      else if (named) seen = this.add(element, 'generic', box, setting);
      if (seen) seen.pressable = pressable;
    }
    if (seen) seen.scrolls = scrolls;
    return seen;
  }

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {CSSStyleDeclaration} style
   * @param {Setting} setting
   * @param {{visible: boolean, shown?: Box, hugged?: Box}} own `hugged` is the box of an inline element in plain sight.
   */
  content(element, tag, style, setting, { visible, shown, hugged }) {
    const folded = tag === 'details' && !element.hasAttribute('open');
    const generates = shown && mayGenerate(element, setting.shadowed || tag.includes('-'));
    if (generates) this.generated(element, '::before', shown, setting);
    const root = rootOf(element);
    const chosen =
      tag === 'tr' ? this.spans.cellsOf(element) : !root && this.pruner?.childrenToVisit(element, style, setting);
    const children = chosen || childrenOf(element, root);
    if (root || tag === 'slot') setting.shadowed = children[0]?.getRootNode() !== document;
    if (generates || root) this.unusual++;
    /** @type {Lettering | undefined} */
    let lettering;
    for (let i = 0; i < children.length; i++) {
      const child = children[i];
      if (child instanceof Element) {
        if (!folded || child.localName === 'summary') this.element(child, setting);
      } else if (child instanceof Text && !folded) {
        const { data } = child;
        if (!/\S/.test(data)) this.space(setting, data);
        else if (visible) {
          lettering ??= new Lettering(element, style, setting);
          const read = lettering.read(child, data, hugged && children.length === 1 ? hugged : textBox(child));
          if (read) this.add(element, 'text', read.box, setting, read.text).preformatted = lettering.preformatted;
          if (read?.text !== data) this.unusual++;
        }
      }
    }
    if (generates) this.generated(element, '::after', shown, setting);
  }

  /**
   * @param {Element} element
   * @param {string} pseudo
   * @param {Box} box
   * @param {Setting} setting
   */
  generated(element, pseudo, box, setting) {
    const text = generatedText(element, pseudo);
    if (!/[\p{L}\p{N}✓✔✗✘★]/u.test(text)) return;
    const style = getComputedStyle(element, pseudo);
    const fill = rgba(style.backgroundColor);
    if (opacityOf(style) >= FAINTEST && legible(element, style, blend(fill, setting.backdrop), box)) {
      this.add(element, 'text', box, setting, text);
    }
  }

  /** @param {Setting} setting */
  space(setting, blank = ' ') {
    const last = setting.out.at(-1);
    if (last?.run !== this.run) return;
    if (last.role === 'text') last.text += blank;
    else this.add(last.element, 'text', last.box, setting, blank);
  }

  /**
   * @param {Seen[]} out
   * @returns {Setting}
   */
  rootSetting(out) {
    const reach = this.whole ? reachOf(document.scrollingElement ?? document.documentElement, this.view) : this.view;
    const clip =
      this.whole && isPageLocked('overflowX') ? { ...reach, left: this.view.left, right: this.view.right } : reach;
    const scheme = getComputedStyle(document.documentElement).colorScheme;
    const dark =
      scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
    const backdrop = dark ? [18, 18, 18, 1] : [255, 255, 255, 1];
    return {
      clip,
      absoluteClip: clip,
      fixedClip: this.view,
      opacity: 1,
      backdrop,
      layer: null,
      shadowed: false,
      afloat: false,
      flipped: false,
      cursor: 'auto',
      out,
    };
  }

  /**
   * Marks what lies under something else, and drops it where it cannot be seen at all.
   * @param {Seen[]} list
   * @returns {Seen[]}
   */
  uncover(list, inControl = false) {
    return list.filter((seen) => {
      const isControl = CONTROL_ROLES.has(seen.role);
      if (seen.children.length)
        seen.children = this.uncover(seen.children, inControl || isControl || Boolean(seen.pressable));
      const own = (/** @type {import('./paint.js').Cover} */ cover) =>
        [seen.element, ...labelsOf(seen.element)].some((part) => holds(part, cover.element));
      const covers = this.covers.filter(
        (cover) => liesAround(cover, seen.box) && !(isControl && isDecoration(cover, seen, own)),
      );
      const face = seen.face ?? seen.element;
      const sunk = this.sunkLayers.has(seen.layer) && isSunk(face, seen.box);
      const state = sunk ? 'buried' : coverage(covers, face, seen.layer, seen.box);
      seen.covered = state !== undefined || (this.modal !== undefined && !holds(this.modal, face));
      if (this.whole) return state !== 'buried' || seen.role !== 'text' || inControl;
      return !state || state === 'veiled' || seen.children.length > 0;
    });
  }
}

/**
 * @param {Box | null} view The part of the viewport to cover, or null for all that scrolling reaches.
 * @param {import('./sieve.js').WordSieve} [sieve] Narrows a scan of the whole page.
 * @returns {Seen[]}
 */
export function scan(view, sieve) {
  const walk = new Scan(view, sieve);
  /** @type {Seen[]} */
  const found = [];
  if (document.documentElement) walk.element(document.documentElement, walk.rootSetting(found));
  return walk.layered ? walk.uncover(found) : found;
}

/**
 * @param {Seen[]} list
 * @returns {Seen[]}
 */
export const flattened = (list) => list.flatMap((seen) => [seen, ...flattened(seen.children)]);
