// The last check, made as the input arrives and before the page hears of it. An event that would
// land on anything but its target is swallowed, and the driver is told that nothing happened.
import { reaches } from './aim.js';
import { tellHook } from './bridge.js';
import { boxOf, climb, elementAt, focused, holds, parentOf } from './dom.js';
import { controlName } from './names.js';
import { movedRow, titleOf, verified } from './refs.js';
import { CONTROL_ROLES, isControl, takesText } from './roles.js';
import { Refusal } from './text.js';
import { isDisabled } from './values.js';

/**
 * @typedef {object} Expectation
 * @property {'pointer' | 'keys'} input
 * @property {import('./refs.js').Entry} [entry] Without one, no such input belongs in this frame.
 * @property {Element | null} [field] Where keys must land.
 * @property {boolean} [quietKeys] Keys work the element, and the page's key handlers do not see them.
 * @property {string} [only] The one type of event to swallow.
 * @property {'waiting' | 'landed' | 'blocked' | 'spoiled'} state
 * @property {string} [cause]
 * @property {boolean} [clicked]
 * @property {string} [markup] The target's, when it was last checked.
 * @property {boolean} [missed] The press went to an ancestor.
 * @property {number} until
 */

const POINTER_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'textInput', 'keyup'];
/** A driver that went away must not leave the page deaf. */
const LIFETIME = 10000;

/** @type {Expectation | undefined} */
let expected;

/**
 * Whether `element` still waits for the release. Menus open, and options vanish, on the press alone.
 * @param {Element} element
 */
const awaitsClick = (element) =>
  element.matches(
    ':is(button, a, input:is([type=submit], [type=button])):not([aria-haspopup], [aria-expanded], [role])',
  ) && element.checkVisibility({ visibilityProperty: true });

/**
 * All that a script could change to give a button another label: its content, and what styles it.
 * @param {Element} element
 */
function markupOf(element) {
  if (!element.matches('button, a, [role=button]') || element.hasAttribute('aria-labelledby')) return undefined;
  let markup = element.outerHTML;
  for (let at = parentOf(element); at; at = parentOf(at))
    markup += [...Reflect.get(Element.prototype, 'attributes', at)].map(({ value }) => value);
  return markup;
}

/**
 * Takes as seen a label that only a `:hover` style has changed, as from "Following" to "Unfollow".
 * No script has touched the button, so it does what it did.
 * @param {Expectation} guard
 */
function acceptHoverLabel({ entry, markup }) {
  if (!entry || !markup || !CONTROL_ROLES.has(entry.sight.role) || markup !== markupOf(entry.element)) return;
  entry.sight.name = controlName(entry.element, entry.sight.role);
}

/**
 * Whether the node under the pointer was replaced as the event came, which then goes to an ancestor.
 * @param {MouseEvent} event
 * @param {Element} target
 */
function wentToAncestor(event, target) {
  const hit = elementAt({ x: event.clientX, y: event.clientY });
  const receiver = /** @type {Node} */ (event.target);
  return receiver !== target && receiver.contains(target) && target.contains(hit);
}

/**
 * Whether a double click may go on. Its first click may have put an editor or a selection over the target.
 * @param {Element} target
 * @param {import('./dom.js').Point} point
 */
function takesSecondPress(target, point) {
  const hit = elementAt(point);
  if (reaches(target, hit) || !target.checkVisibility({ visibilityProperty: true })) return true;
  const { left, top, right, bottom } = boxOf(target);
  const control = climb(hit, isControl);
  const isInPlace = point.x >= left && point.x <= right && point.y >= top && point.y <= bottom;
  return isInPlace && (!control || takesText(control));
}

/**
 * @param {Expectation} guard
 * @param {MouseEvent} event
 */
function checkPointer(guard, event) {
  const { entry } = guard;
  if (guard.state === 'waiting' && event.type === 'pointerdown') {
    if (!entry) throw new Refusal('something else came between the pointer and the target');
    acceptHoverLabel(guard);
    const target = verified(entry);
    if (isDisabled(target)) throw new Refusal(`${titleOf(entry)} is disabled`);
    if (!reaches(target, elementAt({ x: event.clientX, y: event.clientY }))) {
      throw new Refusal(`${titleOf(entry)} moved or was covered as the pointer arrived`);
    }
    guard.state = 'landed';
  } else if (entry && event.type === 'pointerdown') {
    if (!takesSecondPress(entry.element, { x: event.clientX, y: event.clientY }))
      throw new Refusal(`${titleOf(entry)} moved or was covered after the first click`);
  } else if (entry && event.type === 'mousedown') {
    guard.missed = wentToAncestor(event, entry.element);
  } else if (entry && event.type === 'mouseup' && guard.missed && wentToAncestor(event, entry.element)) {
    throw new Refusal(`${titleOf(entry)} is redrawn whenever the pointer is on it, so it got no click`);
  } else if (
    guard.state === 'landed' &&
    entry &&
    !guard.clicked &&
    (event.type === 'pointerup' || event.type === 'click')
  ) {
    if (movedRow(entry)) throw new Refusal(`${titleOf(entry)} changed rows in the middle of the click`);
    const hit = elementAt({ x: event.clientX, y: event.clientY });
    if (event.button === 0 && awaitsClick(entry.element) && !reaches(entry.element, hit)) {
      throw new Refusal(`${titleOf(entry)} moved or was covered while it was pressed, so it got no click`);
    }
    guard.clicked = event.type === 'click';
  }
}

/**
 * @param {Expectation} guard
 * @param {Event} event
 * @returns {boolean} Whether the page may have the event.
 */
function checkKeys(guard, event) {
  const now = focused();
  const inPlace = guard.field !== undefined && (guard.field && now ? holds(guard.field, now) : guard.field === now);
  if (guard.state !== 'waiting') return inPlace || (event.type === 'keyup' && !guard.entry);
  if (!inPlace) throw new Refusal('the focus moved as the keys arrived');
  guard.state = 'landed';
  return true;
}

/** @param {Event} event */
function intercept(event) {
  const guard = expected;
  if (!event.isTrusted) return;
  tellHook('input');
  const isPointer = POINTER_EVENTS.includes(event.type);
  if (!guard || performance.now() > guard.until || isPointer !== (guard.input === 'pointer')) return;
  if (guard.only && guard.only !== event.type) return;
  let allowed = !guard.only && (guard.state === 'waiting' || guard.state === 'landed');
  try {
    if (allowed && isPointer) checkPointer(guard, /** @type {MouseEvent} */ (event));
    else if (allowed) allowed = checkKeys(guard, event);
  } catch (error) {
    allowed = false;
    guard.state = guard.state === 'waiting' ? 'blocked' : 'spoiled';
    guard.cause = error instanceof Error ? error.message : String(error);
  }
  if (!allowed) event.preventDefault();
  if (!allowed || guard.quietKeys) event.stopImmediatePropagation();
}

/** Listens before the page can. `document.open()` drops listeners, so this is done again for each action. */
function standGuard() {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, intercept, true);
}
standGuard();

/** @param {Omit<Expectation, 'state' | 'until'> | undefined} expectation */
export function expect(expectation) {
  standGuard();
  const markup =
    expectation?.input === 'pointer' && expectation.entry ? markupOf(expectation.entry.element) : undefined;
  expected = expectation && { ...expectation, markup, state: 'waiting', until: performance.now() + LIFETIME };
}

/** Stands down, and says what became of the input. */
export function verdict() {
  const guard = expected;
  expected = undefined;
  if (!guard) return { state: 'landed' };
  return { state: guard.state, cause: guard.cause, clicked: guard.clicked ? guard.entry?.element : undefined };
}
