// Finds a point where the pointer would reach the target and nothing else, scrolling if need be.
import { boxOfArea, picturesOf } from './areas.js';
import {
  areaOf,
  boxOf,
  centreOf,
  climb,
  elementAt,
  heightOf,
  holds,
  labelsOf,
  overlap,
  parentOf,
  placementOf,
  roomy,
  viewportBox,
  widthOf,
} from './dom.js';
import { scrollsViewport } from './layout.js';
import { watchDeadEnd } from './links.js';
import { entryOf, mention, titleOf, verified } from './refs.js';
import { drawingOf, isRestyled, liesBehindItsBox, showsItself } from './restyled.js';
import { isControl, takesText } from './roles.js';
import { allInView } from './scan.js';
import { Refusal, quote, shorten, tidy } from './text.js';
import { isDisabled } from './values.js';

/** @typedef {import('./dom.js').Point} Point */
/** @typedef {import('./dom.js').Box} Box */

/** For what is about to pass by itself: a spinner, a check that enables a button. */
export const PATIENT = 3000;
const BRIEF = 400;
/** The `attempt` of the aim that follows a move to the target. */
const AFTER_HOVER = 3;
const FRACTIONS = [0.5, 0.25, 0.75, 0.08, 0.92];

/** @type {Element | undefined} */
let lastPressed;

/**
 * Whether a pointer event on `hit` is one on `target`.
 * @param {Element} target
 * @param {Element | null} hit
 */
export function reaches(target, hit) {
  if (!hit) return false;
  const parts = [target, ...labelsOf(target), drawingOf(target)];
  const met = climb(
    hit,
    (at) => parts.includes(at) || (isControl(at) && !isWrappedBy(target, at)) || at.localName === 'iframe',
  );
  if (met && parts.includes(met)) return true;
  if (getComputedStyle(target).pointerEvents === 'none' && holds(hit, target))
    return !isControl(target) || isRestyled(target);
  if (met && !holds(met, target)) return false;
  if (hit === parentOf(target) && liesBehindItsBox(target)) return true;
  // The drawing of a restyled input, or a placeholder that floats over a field.
  const wrapper = parentOf(target);
  const decorated = isRestyled(target) || takesText(target);
  if (!decorated || !wrapper || hit === wrapper || holds(hit, target)) return false;
  const close =
    holds(parentOf(wrapper) ?? wrapper, hit) && areaOf(boxOf(hit)) <= Math.max(areaOf(boxOf(target)) * 3, 4000);
  return close && (holds(wrapper, hit) || wrapper.parentElement !== document.body);
}

/**
 * Whether `inner` fills `outer`, so that the two are one thing to a person: a link in its menu item.
 * @param {Element} outer
 * @param {Element} inner
 */
function isWrappedBy(outer, inner) {
  return (
    holds(outer, inner) &&
    tidy(outer.textContent) === tidy(inner.textContent) &&
    areaOf(boxOf(inner)) > areaOf(boxOf(outer)) / 2
  );
}

/**
 * The part of `box` that the viewport and the element's scrollers leave in sight.
 * @param {Element} element
 * @param {Box} box
 */
export function partInSight(element, box) {
  let part = overlap(box, viewportBox());
  climb(element, (at) => {
    const style = getComputedStyle(at);
    if (at !== element && style.overflow !== 'visible' && style.display !== 'inline' && !scrollsViewport(at)) {
      part = overlap(part, boxOf(at));
    }
    return style.position === 'fixed';
  });
  return part;
}

/**
 * @param {Element} surface
 * @param {Element} target
 * @returns {Box[]} Where on `surface` to look for `target`.
 */
function boxesOn(surface, target) {
  if (target instanceof HTMLAreaElement) return [boxOfArea(target, boxOf(surface))];
  const rects = [...surface.getClientRects()].filter(roomy);
  return rects.length ? rects : [...surface.children].map(boxOf).concat(contentBox(surface));
}

/**
 * @param {Element} target
 * @param {Element} surface The target, or the label or picture that stands for it.
 * @param {number} skip How many good points to pass over, as a parent frame covers them.
 * @returns {{point?: Point, blocker?: Element | null, inner?: Point}} `inner` is on a control inside the target.
 */
function clearPoint(target, surface, skip) {
  let blocker;
  let spare;
  let inner;
  for (const box of boxesOn(surface, target).slice(0, 4)) {
    const clipped = partInSight(surface, box);
    const part = roomy(clipped) ? clipped : overlap(box, viewportBox());
    if (!roomy(part)) continue;
    for (const down of FRACTIONS) {
      for (const across of FRACTIONS) {
        const point = { x: part.left + widthOf(part) * across, y: part.top + heightOf(part) * down };
        const hit = elementAt(point);
        if (!reaches(target, hit) && !isCarriedOver(target, hit)) {
          blocker ??= part === clipped ? hit : undefined;
          if (holds(target, hit)) inner ??= point;
        } else if (skip-- > 0) spare = point;
        else return { point };
      }
    }
  }
  return { point: spare, blocker, inner };
}

/**
 * Whether `hit` is what a drag holds, which is no obstacle to its own drop.
 * @param {Element} target
 * @param {Element | null} hit
 */
const isCarriedOver = (target, hit) =>
  lastPressed?.matches(':active') && holds(lastPressed, hit) && !holds(lastPressed, target);

/** @param {Element} element */
function contentBox(element) {
  const range = new Range();
  range.selectNodeContents(element);
  return boxOf(range);
}

/**
 * @param {string} title
 * @param {Element} blocker
 */
function covered(title, blocker) {
  const modal = document.querySelector(':modal');
  const layer = modal ?? climb(blocker, (at) => getComputedStyle(at).position === 'fixed') ?? blocker;
  const shown = allInView().filter((seen) => holds(layer, seen.element));
  const words = shorten(tidy(shown.map((seen) => seen.text).join(' ')), 80);
  const control = climb(blocker, isControl);
  const what =
    control && !words ? mention(control) : `${modal ? 'a dialog' : 'an overlay'}${words ? ` ${quote(words)}` : ''}`;
  const asksSomething = shown.some((seen) => isControl(seen.element));
  return new Refusal(
    `${title} is covered by ${what}. Nothing was done. Deal with that first.`,
    asksSomething ? BRIEF : PATIENT,
  );
}

/** @param {Element} element */
const isMoving = (element) => climb(element, (at) => at.getAnimations().some(movesThings)) !== null;

/**
 * Whether an animation will soon end, and changes more than colours.
 * @param {Animation} animation
 */
export function movesThings(animation) {
  const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
  if (!effect || animation.playState !== 'running' || animation.timeline !== document.timeline) return false;
  const left = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
  const cosmetic =
    /color|shadow|outline|background|fill|stroke|decoration|^offset$|^computedOffset$|^easing$|^composite$/i;
  const isRipple =
    effect.pseudoElement || (!effect.target?.textContent && effect.target?.closest('button, a, label, [role]'));
  return (
    left <= 1500 &&
    !isRipple &&
    effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => !cosmetic.test(key)))
  );
}

/**
 * Checks the target, and brings it under a point of this frame's viewport.
 * @param {number} id
 * @param {{enabled: boolean, press: boolean, attempt: number, at: Point | null}} needs `at` is a point of the last screenshot.
 */
export function aim(id, { enabled, press, attempt, at }) {
  const entry = entryOf(id);
  const target = verified(entry);
  const title = titleOf(entry);
  if (enabled && isDisabled(target)) throw new Refusal(`${title} is disabled. Nothing was done.`, PATIENT);
  const label = showsItself(target)
    ? undefined
    : ([...labelsOf(target), ...picturesOf(target)].find(showsItself) ?? drawingOf(target));
  if (isMoving(target) || (label && isMoving(label)))
    throw new Refusal(`${title} keeps moving. Nothing was done.`, PATIENT);
  if (at) {
    const [was, now] = [entry.pictured ?? boxOf(target), boxOf(target)];
    const point = { x: at.x + now.left - was.left, y: at.y + now.top - was.top };
    const hit = elementAt(point);
    if (reaches(target, hit)) return { ...point, title };
    throw hit
      ? covered(title, hit)
      : new Refusal(`${title} has left the view. Nothing was done. Take a new screenshot.`);
  }
  const surfaces = label ? [label, target] : [target, ...labelsOf(target)];
  const boxless = getComputedStyle(target).display === 'contents';
  const seeThrough = isRestyled(target) || takesText(target);
  if (!label && !boxless && !target.checkVisibility({ visibilityProperty: true, opacityProperty: !seeThrough })) {
    // A button that fades in under the pointer is reached by moving there first.
    const hoverMayHelp = target.checkVisibility({ visibilityProperty: true });
    const { point } = hoverMayHelp ? clearPoint(target, target, 0) : {};
    if (point && attempt === 0) return { ...point, title, hoverFirst: true };
    throw new Refusal(`${title} is hidden now. Nothing was done. Observe again.`, BRIEF);
  }
  let blocker;
  const restore = scrollPositions(surfaces[0]);
  for (const block of /** @type {const} */ ([undefined, 'center', 'end', 'page', 'start', 'page'])) {
    // An inner scroller's sticky header and the page's fixed footer may need different alignments.
    if (block === 'page') scrollBy({ top: centreOf(boxOf(surfaces[0])).y - innerHeight / 2, behavior: 'instant' });
    else if (block)
      surfaces[0].scrollIntoView({ block, inline: block === 'center' ? 'nearest' : 'center', behavior: 'instant' });
    for (const surface of surfaces) {
      const found = clearPoint(target, surface, attempt % 3 ? attempt % 25 : 0);
      // Keys, the wheel and a drop are for a list as a whole, whichever of its options is there.
      const point = found.point ?? (press ? undefined : found.inner);
      if (point) {
        const traits = press ? beforePress(target, title, attempt) : { leeway: !enabled && hasLeeway(target, point) };
        return { ...point, ...traits, title, scrolled: Boolean(block) };
      }
      blocker ??= found.blocker;
    }
  }
  restore();
  if (!blocker) throw new Refusal(`${title} cannot be brought into view. Nothing was done. Observe again.`, BRIEF);
  if (blocker !== target && holds(target, blocker))
    throw new Refusal(`${title} is filled with controls of its own. Nothing was done. Choose one of them.`);
  if (!holds(blocker, target) || document.querySelector(':modal')) throw covered(title, blocker);
  throw new Refusal(`${title} does not take the pointer now. Nothing was done.`, PATIENT);
}

/**
 * @param {Element} target
 * @param {string} title
 * @param {number} attempt
 */
function beforePress(target, title, attempt) {
  lastPressed = target;
  // An icon that is swapped for another under the pointer has no size until that one has loaded.
  const { content, pointerEvents } = getComputedStyle(target);
  const hoverFirst = content.includes('url(') && pointerEvents !== 'none' && !target.matches(':hover');
  if (hoverFirst && attempt === AFTER_HOVER)
    throw new Refusal(`${title} does not stay under the pointer. Nothing was done.`, PATIENT);
  return { hoverFirst, deadEnd: watchDeadEnd(target) };
}

/**
 * Whether a drag may end a little past `point` and still be on `target`.
 * @param {Element} target
 * @param {Point} point
 */
const hasLeeway = (target, { x, y }) => [-3, 3].every((by) => holds(target, elementAt({ x: x + by, y: y + by })));

/**
 * @param {Element} element
 * @returns {() => void} Puts every scroller around the element back where it is now.
 */
function scrollPositions(element) {
  /** @type {[Element, number, number][]} */
  const positions = [];
  climb(element, (at) => void positions.push([at, at.scrollLeft, at.scrollTop]));
  return () => positions.forEach(([at, left, top]) => at.scrollTo({ left, top, behavior: 'instant' }));
}

/**
 * Takes a point of a child frame into this document, checking that nothing lies over the frame there.
 * @param {number} owner The ref of the frame's element.
 * @param {Point} inner
 * @param {string} title
 */
export function through(owner, inner, title) {
  const frame = verified(entryOf(owner));
  const locate = () => {
    const { x, y, scale } = placementOf(frame);
    return { x: x + inner.x * scale, y: y + inner.y * scale };
  };
  if (!frame.checkVisibility({ opacityProperty: true, visibilityProperty: true })) {
    throw new Refusal(`${title} is in a frame that is hidden now. Nothing was done. Observe again.`, BRIEF);
  }
  if (isMoving(frame)) throw new Refusal(`${title} keeps moving. Nothing was done.`, PATIENT);
  let scrolled = false;
  climb(frame, (at) => {
    if (elementAt(locate()) === frame) return true;
    const scroller = at === document.documentElement ? document.scrollingElement : at;
    if (at === frame || !scroller) return false;
    const [middle, point] = [centreOf(scrollsViewport(at) ? viewportBox() : boxOf(at)), locate()];
    scroller.scrollBy({ left: point.x - middle.x, top: point.y - middle.y, behavior: 'instant' });
    scrolled = true;
    return false;
  });
  const hit = elementAt(locate());
  if (hit === frame) return { ...locate(), title, scrolled };
  throw hit ? covered(title, hit) : new Refusal(`${title} cannot be brought into view. Nothing was done.`, BRIEF);
}

/**
 * Where the pointer reaches `target` now, without scrolling.
 * @param {Element} target
 */
export const pointOf = (target) => clearPoint(target, target, 0).point ?? null;

/**
 * Checks a point at which the last screenshot showed nothing with a ref.
 * @param {Point} point
 * @param {Point} scroll The scroll position in that screenshot.
 */
export function checkBareSpot(point, scroll) {
  const control = climb(elementAt(point), isControl);
  const change = control
    ? `${mention(control)} is there now`
    : (scroll.x !== scrollX || scroll.y !== scrollY) && 'the page has scrolled';
  if (change)
    throw new Refusal(
      `The point is not what the screenshot showed: ${change}. Nothing was done. Take a new screenshot.`,
    );
}

/**
 * Refuses keys for something that has kept the focus under a sheet.
 * @param {Element} target
 * @param {string} title
 */
export function checkNotUnderOverlay(target, title) {
  const { point, blocker } = showsItself(target) ? clearPoint(target, target, 0) : {};
  const sheet = !point && blocker && climb(blocker, (at) => /fixed|absolute/.test(getComputedStyle(at).position));
  if (sheet && !holds(sheet, target) && areaOf(boxOf(sheet)) > areaOf(viewportBox()) / 4) throw covered(title, sheet);
}
