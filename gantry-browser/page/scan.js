// Walks the rendered tree and keeps what a person can see: in the viewport, or anywhere that
// scrolling reaches. Observing, finding and reading all start from this one walk.
import { areasOf, boxOfArea } from './areas.js';
import { listening } from './bridge.js';
import { suspect } from './closed.js';
import { Covers } from './covers.js';
import { boxOf, childrenOf, isElement, isTextNode, overlap, roomy, rootOf, viewportBox } from './dom.js';
import { shownGenerated } from './generated.js';
import { isMarked, keptRoleOf, pointerRoleOf } from './kinds.js';
import { confine } from './layout.js';
import { Lettering, isStruck, standsApart, textBox } from './lettering.js';
import { numberOf } from './numbers.js';
import { FAINTEST, blend, drawsSomething, hasInk, isOpaque, opacityOf, rgba } from './paint.js';
import { Pruner } from './prune.js';
import { drawingOf, isRestyled, showsItself, standsBehindDrawing } from './restyled.js';
import { CONTROL_ROLES, roleOf, roleOfTag, wordSet } from './roles.js';
import { rootSetting } from './setting.js';
import { cutOut } from './shapes.js';
import { RowPieces, RowSpans, columnsAfter } from './spans.js';
import { mayGenerate, styleOf } from './styles.js';
import { secretIn } from './values.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./setting.js').Setting} Setting */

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
 * @property {boolean} preformatted
 * @property {boolean} pressable It reacts to the pointer without being a control.
 * @property {boolean} scrolls
 * @property {boolean} covered
 * @property {boolean} numbers It is a list item's number.
 * @property {boolean} worded All that it holds is words in inline wrappers, and they all show.
 */

/**
 * What has been read of one element.
 * @typedef {object} Part
 * @property {Element} element
 * @property {string} tag
 * @property {string} role
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {string} position
 * @property {Box} box
 * @property {Box} shown What its ancestors and its own clip leave of `box`.
 * @property {boolean} visible
 * @property {boolean} showing It is visible, and has room.
 * @property {boolean} marked
 * @property {boolean} scrolls
 */

const NEVER_DRAWN = wordSet('script style head template noscript link meta title desc defs datalist');
const SEALED = wordSet('input textarea option iframe frame canvas img video audio embed progress meter');
const WRAPPERS = wordSet('span code b i em strong small sup');

/** @param {string} position */
const isOutOfFlow = (position) => position === 'absolute' || position === 'fixed';

/** @param {string} display */
const isInline = (display) => display === 'inline' || display === 'contents';

/**
 * Whether a control that shows no text has nothing but that text to be seen by.
 * @param {Seen} control
 */
const isUnseenLink = ({ element, role }) =>
  (role === 'link' || role === 'button') &&
  childrenOf(element).some((child) => isTextNode(child) && child.data.trim()) &&
  !drawsSomething(element);

/**
 * @param {Element} element
 * @param {Box} clip
 */
const hasDrawnChild = (element, clip) => [...element.children].some((child) => roomy(overlap(boxOf(child), clip)));

/** @param {Element} details */
function isFolded(details) {
  if (details.hasAttribute('open')) return false;
  const content = getComputedStyle(details, '::details-content');
  return content.contentVisibility !== 'visible' || content.height === '0px' || opacityOf(content) < FAINTEST;
}

/** @param {Part} part */
const isInPlainSight = ({ element, box, shown }) => shown === box && roomy(box) && !('ownerSVGElement' in element);

class Scan {
  /**
   * @param {Box | null} view
   * @param {import('./sieve.js').Sieve} [sieve]
   */
  constructor(view, sieve) {
    this.whole = !view;
    this.view = view ?? viewportBox();
    this.pruner = view && new Pruner(view);
    this.chooser = this.pruner ?? sieve;
    this.spans = new RowSpans();
    /** @type {import('./spans.js').Piece[]} */
    this.pieces = [];
    this.covers = new Covers(this.whole);
    this.run = 0;
    /** @type {Set<Element>} */
    this.controls = new Set();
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
   * Reads an element, and goes into it unless nothing of it can show.
   * @param {Element} element
   * @param {Setting} outer
   * @returns {boolean | undefined} Whether it is an inline wrapper of words that all show.
   */
  element(element, outer) {
    const tag = element.localName;
    if (NEVER_DRAWN.has(tag)) return;
    if (tag === 'br') return void this.run++;
    const box = boxOf(element);
    if (this.pruner?.isOutOfSight(element, box, outer)) return void this.run++;
    const style = this.whole ? getComputedStyle(element) : styleOf(element);
    const { display } = style;
    const boxless = display === 'contents';
    if (display === 'none' || (!boxless && !roomy(box) && !element.checkVisibility())) return;

    const { position } = style;
    const outOfFlow = isOutOfFlow(position);
    const onTop = outOfFlow && element.matches(':modal, :popover-open');
    if (onTop && element.matches(':modal')) this.covers.modal = element;
    const base = onTop ? rootSetting(this.view, this.whole, outer.out) : outer;
    const opacity = base.opacity * opacityOf(style);
    const inherited = !outOfFlow ? base.clip : position === 'fixed' ? base.fixedClip : base.absoluteClip;
    const cut = boxless ? undefined : cutOut(style, box, outOfFlow);
    const clip = cut ? overlap(inherited, cut) : inherited;
    const shown = overlap(box, clip);
    const hasRoom = roomy(shown);
    const visible = style.visibility === 'visible';
    const marked = isMarked(element);
    const role = marked ? roleOf(element) : (roleOfTag(element, tag) ?? '');
    const drawing = !hasRoom && visible && drawingOf(element);
    const drawn = drawing && overlap(boxOf(drawing), inherited);
    if (drawn && roomy(drawn)) return void this.control(element, role, drawn, outer);
    if (opacity < FAINTEST) {
      if (visible && hasRoom && standsBehindDrawing(element)) this.control(element, role, shown, outer);
      return;
    }

    /** @type {Setting} */
    const setting = { ...base };
    setting.clip = clip;
    setting.opacity = opacity;
    setting.shadowed = outer.shadowed;
    if (position !== 'static') setting.layer = element;
    if (cut) setting.absoluteClip = setting.fixedClip = clip;
    const scrolls = !isInline(display) && confine(element, style, box, setting, this.whole);
    if (scrolls) this.covers.scrollers.push({ element, box });
    setting.struck = isStruck(style, base.struck && !outOfFlow);
    if (setting.flipped && style.backfaceVisibility === 'hidden') return;
    // What holds only floats, or things out of the flow, has no size of its own.
    const showing =
      visible &&
      (hasRoom ||
        ((CONTROL_ROLES.has(role) || listening.has(element)) && !roomy(box) && element.childElementCount > 0));
    const part = { element, tag, role, style, display, position, box, shown, visible, showing, marked, scrolls };
    this.background(part, setting);
    return this.enter(part, clip, setting);
  }

  /**
   * Notes what the element puts behind its content, and over other things.
   * @param {Part} part
   * @param {Setting} setting
   */
  background({ element, style, display, position, shown, showing }, setting) {
    const fill = rgba(style.backgroundColor);
    const outOfFlow = isOutOfFlow(position);
    if (fill[3] > 0) setting.backdrop = blend(fill, setting.backdrop);
    if (setting.layer === element && Number(style.zIndex) < 0) this.covers.sunkLayers.add(element);
    if (outOfFlow) setting.afloat = true;
    // A sheet is often a see-through positioned wrapper around a plain opaque block.
    const isSheet = fill[3] > 0.95 && !isInline(display) && (setting.afloat || style.zIndex !== 'auto');
    if (!showing || (position === 'static' && !isSheet)) return;
    this.covers.layered = true;
    const opaque = setting.opacity > 0.95 && isOpaque(element, style, fill);
    if (opaque) setting.afloat = false;
    if (opaque || (outOfFlow && (fill[3] > 0 || position === 'fixed') && style.pointerEvents !== 'none'))
      this.covers.list.push({
        element,
        box: shown,
        opaque,
        shaped: !/^(none|inset)/.test(style.clipPath),
        above: new Map(),
      });
  }

  /**
   * Records an element and its content.
   * @param {Part} part
   * @param {Box} clip What clips the element itself.
   * @param {Setting} setting
   * @returns {boolean} As `element` does.
   */
  enter(part, clip, setting) {
    const { element, tag, role, style, display, shown, showing } = part;
    const inline = isInline(display);
    const siblings = setting.out;
    suspect(element, tag, inline);
    const breaks = !inline && (display === 'block' || !/^inline|^ruby|math$/.test(display));
    if (breaks) this.run++;
    else if (!inline && siblings.at(-1)?.role === 'text') this.space(setting);

    const seen = showing ? this.record(part, setting) : undefined;
    if (seen) setting.out = seen.children;
    if (tag === 'img' && showing) this.areas(part, setting);
    if (display === 'list-item' && seen?.role === 'listitem' && part.box.top > clip.top - 8) this.number(part, setting);
    const sealed = role && (tag === 'select' ? role === 'combobox' : SEALED.has(tag) || role === 'frame');
    const open = !sealed && !secretIn(element) && (inline || style.contentVisibility !== 'hidden');
    const worded = open && this.content(part, setting);
    if (seen?.children.length) seen.worded = worded;
    else if (seen && (roomy(shown) ? isUnseenLink(seen) : !hasDrawnChild(element, clip))) siblings.pop();
    if (seen?.role === 'row' && seen.children.length && element.ariaRowIndex) this.pieces.push({ seen, siblings });
    if (role === 'cell' && roomy(shown)) this.keepColumns(part, setting, siblings);
    if (breaks) this.run++;
    return worded && !seen && showing && display === 'inline' && !part.marked && WRAPPERS.has(tag);
  }

  /**
   * @param {Part} cell
   * @param {Setting} setting
   * @param {Seen[]} out What has been seen of its row.
   */
  keepColumns({ element, shown, visible }, setting, out) {
    for (let left = columnsAfter(element) + (visible ? 0 : 1); left > 0; left--)
      this.add(element, 'cell', shown, { ...setting, out });
  }

  /**
   * Records the element if it is more than a wrapper.
   * @param {Part} part
   * @param {Setting} setting
   */
  record(part, setting) {
    const { element, role, shown } = part;
    // The parts of a link are the link, whatever the cursor over them.
    setting.inLink ||= role === 'link';
    const cursor = setting.inLink ? setting.cursor : part.style.cursor;
    const ownCursor = cursor === setting.cursor ? '' : cursor;
    setting.cursor = cursor;
    const labelled = part.tag === 'label' && /** @type {HTMLLabelElement} */ (element).control;
    if (labelled) {
      const hidden =
        isRestyled(labelled) && !showsItself(labelled) && this.control(labelled, roleOf(labelled), shown, setting);
      if (hidden) hidden.face = element;
      return undefined;
    }
    let seen;
    if (role && CONTROL_ROLES.has(role)) seen = this.control(element, role, shown, setting);
    else {
      const pointerRole = pointerRoleOf(part, ownCursor, this.view);
      const kept = keptRoleOf(part, pointerRole, this.whole);
      seen = kept ? this.add(element, kept, shown, setting) : undefined;
      if (seen) seen.pressable = pointerRole !== undefined;
    }
    if (seen) seen.scrolls = part.scrolls;
    return seen;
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
   * @param {Part} image
   * @param {Setting} setting
   */
  areas({ element, box, shown }, setting) {
    for (const area of areasOf(element)) {
      const shape = overlap(boxOfArea(area, box), shown);
      const seen = roomy(shape) && this.control(area, 'link', shape, setting);
      if (seen) seen.face = element;
    }
  }

  /**
   * @param {Part} item
   * @param {Setting} setting
   */
  number({ element, style, shown }, setting) {
    const number = numberOf(element, style);
    if (!number || !hasInk(style)) return;
    this.add(element, 'text', shown, setting, number).numbers = true;
    this.run++;
  }

  /**
   * @param {Part} part
   * @param {Setting} setting
   * @returns {boolean} Whether it is only words, bare or in inline wrappers, and they all show.
   */
  content(part, setting) {
    const { element, tag, style, display, box, shown } = part;
    const folded = tag === 'details' && isFolded(element);
    const generates = part.showing && mayGenerate(element, setting.shadowed || tag.includes('-'));
    if (generates) this.generated(element, '::before', shown, setting);
    const root = rootOf(element);
    const chosen =
      tag === 'tr' ? this.spans.cellsOf(element) : !root && this.chooser?.childrenToVisit(element, part, setting);
    const children = chosen || childrenOf(element, root);
    if (root || tag === 'slot') setting.shadowed = children[0]?.getRootNode() !== document;
    let worded = !generates && !root;
    /** @type {Lettering | undefined} */
    let lettering;
    for (let i = 0; i < children.length; i++) {
      const child = children[i];
      if (isElement(child)) {
        if (!folded || child.localName === 'summary') worded = this.element(child, setting) === true && worded;
      } else if (isTextNode(child) && !folded) {
        const { data } = child;
        if (!/\S/.test(data)) this.space(setting, data);
        else if (part.visible) {
          lettering ??= new Lettering(element, style, setting);
          // The only text of an inline element in plain sight has that element's box, and need not be measured.
          const hugged = children.length === 1 && display === 'inline' && isInPlainSight(part);
          const read = lettering.read(child, data, hugged ? box : textBox(child));
          if (read && tag === 'sup' && this.endsInDigit(setting)) read.text = read.text.replace(/^[-−]?\d/, '^$&');
          if (read && standsApart(setting.out.at(-1), read)) this.space(setting);
          if (read) this.add(element, 'text', read.box, setting, read.text).preformatted = lettering.preformatted;
          if (read?.text !== data) worded = false;
        }
      }
    }
    if (generates) this.generated(element, '::after', shown, setting);
    return worded;
  }

  /**
   * @param {Element} element
   * @param {string} pseudo
   * @param {Box} box
   * @param {Setting} setting
   */
  generated(element, pseudo, box, setting) {
    const text = shownGenerated(element, pseudo, box, setting.backdrop);
    if (text) this.add(element, 'text', box, setting, text);
  }

  /**
   * A raised number after it would read as more digits.
   * @param {Setting} setting
   */
  endsInDigit({ out }) {
    const last = out.at(-1);
    return last?.run === this.run && /\d$/.test(last.text);
  }

  /** @param {Setting} setting */
  space(setting, blank = ' ') {
    const last = setting.out.at(-1);
    if (last?.run !== this.run) return;
    if (last.role === 'text') last.text += blank;
    else this.add(last.element, 'text', last.box, setting, blank);
  }
}

/**
 * @param {Box | null} view The part of the viewport to cover, or null for all that scrolling reaches.
 * @param {import('./sieve.js').Sieve} [sieve] Narrows a scan of the whole page.
 * @returns {Seen[]}
 */
export function scan(view, sieve) {
  const walk = new Scan(view, sieve);
  /** @type {Seen[]} */
  const found = [];
  if (document.documentElement) walk.element(document.documentElement, rootSetting(walk.view, walk.whole, found));
  new RowPieces().join(walk.pieces);
  return walk.covers.apply(found);
}

/**
 * @param {Seen[]} list
 * @returns {Seen[]}
 */
export const flattened = (list) => list.flatMap((seen) => [seen, ...flattened(seen.children)]);

/** All that shows in the viewport, as one list. */
export const allInView = () => flattened(scan(viewportBox()));
