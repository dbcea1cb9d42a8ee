// Decides where a key press may go.
import { checkNotUnderOverlay } from './aim.js';
import { climb, focused, holds, labelsOf, referenced } from './dom.js';
import { expect } from './guard.js';
import { entryOf, mention, titleOf, verified } from './refs.js';
import { takesText } from './roles.js';
import { Refusal } from './text.js';
import { isDisabled, rawValue } from './values.js';

/** Where the focus was when our last action had settled, and whether keys simply follow it there. */
let left = {
  focus: /** @type {Element | null} */ (null),
  follow: false,
  pressed: /** @type {Element | null} */ (null),
  value: /** @type {string | null} */ (null),
};

/**
 * Where the key press under way goes.
 * @type {Element | null}
 */
let pressing = null;

/**
 * The element that a click's own handler gave the focus to, which is not theft.
 * @type {Element | null}
 */
let handedTo = null;

/**
 * What a click has selected, until a key may have moved the selection.
 * @type {Element | null}
 */
let lastClicked = null;

/** @param {Element | undefined} clicked */
export function noteClick(clicked) {
  lastClicked = clicked ?? lastClicked;
  handedTo = clicked && !takesText(clicked) ? focused() : null;
}

/** @param {boolean} follow The action was meant to move the focus, as Tab is. */
export function noteFocus(follow) {
  const focus = focused();
  left = {
    focus,
    follow: follow || (focus !== null && focus === handedTo && takesText(focus)),
    pressed: pressing,
    value: focus && rawValue(focus),
  };
  handedTo = null;
  pressing = null;
}

/**
 * Whether the focus is where our own action on `target` rightly put it.
 * @param {Element} target
 * @param {Element} now
 * @param {boolean} harmless The key only moves about or closes, and confirms nothing.
 */
function followsFrom(target, now, harmless) {
  if (holds(target, now) || labelsOf(now).some((label) => holds(label, target))) return true;
  if (now !== left.focus) return false;
  if (left.follow || holds(now, target)) return true;
  const inPopup = climb(now, (at) => at.matches('[role=menu], [role=listbox], [role=grid]')) !== null;
  return inPopup || (harmless && !takesText(target)) || !target.isConnected;
}

/**
 * Whether a key that `target` does not get itself would act on another of its series: the chosen one.
 * @param {Element} target
 * @param {import('./refs.js').Entry} entry
 * @param {Element | null} now
 */
function isPassedOver(target, entry, now) {
  const item = target.closest('[role=option], [role=treeitem]') ?? entry.sight.around.row;
  if (!item || holds(item, now) || (holds(item, lastClicked) && item.ariaSelected !== 'false')) return false;
  const active = now ? referenced(now, 'aria-activedescendant') : [];
  return !active.some((each) => holds(item, each)) && item.ariaSelected !== 'true' && target.ariaSelected !== 'true';
}

/**
 * @param {number | null} id The element last acted on, or the one that the model named.
 * @param {{named: boolean, harmless: boolean}} press
 * @returns {{title: string, inFrame: boolean}}
 */
export function beginPress(id, { named, harmless }) {
  const entry = id === null ? undefined : entryOf(id);
  let now = focused();
  if (entry && named) {
    const target = verified(entry);
    if (isDisabled(target)) throw new Refusal(`${titleOf(entry)} is disabled. No key was pressed.`);
    /** @type {HTMLElement} */ (target).focus();
    now = focused();
    if (now && !holds(target, now) && !holds(now, target)) {
      throw new Refusal(`${titleOf(entry)} does not take the focus, which is on ${mention(now)}. No key was pressed.`);
    }
    if (!harmless && isPassedOver(target, entry, now))
      throw new Refusal(
        `${titleOf(entry)} is not selected, and does not take the focus. No key was pressed. Click it first.`,
      );
  } else if (entry) {
    let target = left.pressed ?? entry.element;
    const title = target === entry.element ? titleOf(entry) : mention(target);
    const stolen = (/** @type {string} */ by) =>
      new Refusal(`The focus moved from ${title} to ${by}. No key was pressed. Give a ref to say where the key goes.`);
    if (!document.hasFocus()) throw stolen('another frame');
    const replaced = !target.isConnected && left.focus === target;
    if (target === entry.element && (replaced || (now === target && !harmless))) target = verified(entry);
    if (now && !followsFrom(target, now, harmless)) throw stolen(mention(now));
    if (!now && left.focus && (left.focus === target || replaced)) {
      /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
      now = focused();
      if (now !== target && !harmless) throw stolen('the page');
    }
  }
  if (entry && now && !harmless) {
    checkNotUnderOverlay(now, mention(now));
    if (now === left.focus && rawValue(now) !== left.value && !named) {
      left.value = rawValue(now);
      throw new Refusal(`The page has changed the text of ${mention(now)}. No key was pressed. Observe again.`);
    }
  }
  if (harmless) lastClicked = null;
  pressing = now;
  const inFrame = now?.localName === 'iframe';
  expect(inFrame ? undefined : { input: 'keys', field: now });
  return { title: now && !inFrame ? mention(now) : '', inFrame };
}
