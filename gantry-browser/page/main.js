// What the driver calls.
import { acceptClick } from './accept.js';
import { suspects } from './closed.js';
import { aim, checkBareSpot, partInSight, pointOf, through } from './aim.js';
import { adoptRoot, afterReply, listening, missed } from './bridge.js';
import { beginChoosing, endChoosing, suggestion } from './choose.js';
import { boxOf, focused } from './dom.js';
import { awaitDrop, drop } from './drops.js';
import { beginTyping, continueTyping, endTyping, fieldRef, noteTaken } from './fields.js';
import { describe, find } from './find.js';
import { expect, verdict } from './guard.js';
import { highlight } from './highlight.js';
import { beginPress, noteClick, noteFocus } from './keys.js';
import { checkDeadEnd } from './links.js';
import { noteOptions, optionRef, searchRef, unchosen } from './lists.js';
import { secretBoxes, withoutPasswords } from './masks.js';
import { read } from './read.js';
import { entryOf, numbering, renumber } from './refs.js';
import { roleOf, takesText } from './roles.js';
import { drewRows, isSideways, scrollStep } from './scroll.js';
import { seek } from './seek.js';
import { carryOn, nextFrame, rest, settle, watch, watchTree } from './settle.js';
import { Refusal } from './text.js';
import { beginToggle, untoggled } from './toggles.js';
import { checkFiles, fileInput } from './upload.js';
import { optionList } from './values.js';
import { view } from './view.js';

/**
 * @param {number} id
 * @param {Parameters<typeof aim>[1] & {press: boolean}} needs
 */
function aimAt(id, needs) {
  const aimed = aim(id, needs);
  const entry = entryOf(id);
  watchTree(entry.element.getRootNode());
  if (needs.press) expect({ input: 'pointer', entry });
  const field = focused();
  // Leaving a field can show a message, which moves the target between press and release.
  const leavesField = field !== null && field !== entry.element && takesText(field);
  const options =
    entry.element instanceof HTMLSelectElement && roleOf(entry.element) === 'combobox'
      ? optionList(entry.element, 100)
      : null;
  return {
    ...aimed,
    leavesField,
    toggles: needs.press && beginToggle(entry.element),
    options,
    swallows: entry.element.matches('embed, object, iframe, select, video, audio'),
  };
}

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
  caughtUp: () => void (missed.listeners = false),
  view,
  find,
  describe,
  read,
  seek,
  scrollStep,
  drewRows,
  isSideways,
  highlight,
  checkDeadEnd,
  fieldRef,
  noteOptions,
  optionRef,
  searchRef,
  unchosen,
  suggestion,
  untoggled,
  beginTyping,
  continueTyping,
  endTyping,
  beginChoosing,
  endChoosing,
  beginPress,
  checkFiles,
  noteFocus,
  secretBoxes,
  verdict() {
    const { clicked, ...outcome } = verdict();
    noteClick(clicked);
    return outcome;
  },
  takesFiles: (id) => fileInput(id) !== null,
  watch,
  carryOn,
  rest() {
    verdict();
    rest();
  },
  awaitDrop,
  dropped: () => drop.happened,
  isFrame: (id) => roleOf(entryOf(id).element) === 'frame',
  storedItems: () => Object.entries(localStorage),
  storeItems: (/** @type {[string, string][]} */ items) =>
    items.forEach(([key, value]) => localStorage.setItem(key, value)),
  nextFrame: () => nextFrame().then(() => {}),
  settle,
  noteTaken,
  aim: aimAt,
  through,
  barInput: (input) => expect({ input }),
  barClick: () => expect({ input: 'pointer', only: 'click' }),
  acceptClick: (id) => acceptClick(entryOf(id)),
  boxOf: (id) => partInSight(entryOf(id).element, boxOf(entryOf(id).element)),
  pointOf: (id) => pointOf(entryOf(id).element),
  checkBareSpot,
  withoutPasswords,
  status: () => ({ title: document.title, readyState: document.readyState, hidden: document.hidden }),
  adopt: (/** @type {Node} */ node) => void (node instanceof ShadowRoot ? adoptRoot(node) : listening.add(node)),
};

/** @type {Record<string, (...args: any[]) => unknown>} */
const handles = {
  element: (id) => entryOf(id).element,
  suspects: () => suspects.waiting.splice(0),
  fileInput,
  document: () => document,
};

// `JSON.stringify` escapes only the surrogates that stand alone, which no Rust string can hold.
const ESCAPES = /\\\\|\\ud[89a-f]../g;
const wellFormed = (/** @type {string} */ escape) => (escape.length > 2 ? '\ufffd' : escape);

/**
 * @param {string} method
 * @param {[number, number] | null} numbers For `renumber`; null for a method that gives no refs.
 * @param {unknown[]} args
 * @param {number} [command] The number of the driver's command, for answering it before it ends.
 */
function call(method, numbers, args, command) {
  if (numbers) renumber(...numbers);
  /** @param {object} outcome */
  const reply = (outcome) =>
    JSON.stringify({
      ...outcome,
      next: numbering.next,
      suspects: suspects.waiting.length > 0,
      unheard: missed.listeners,
    }).replace(ESCAPES, wellFormed);
  try {
    const value = methods[method](...args);
    if (value instanceof Promise) return value.then((settled) => reply({ value: settled }));
    const answerEarly = afterReply.length > 0 && command && /** @type {any} */ (globalThis).gantryReply;
    return answerEarly ? answerEarly(`${command} ${reply({ value })}`) : reply({ value });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return reply({ refusal: { message: error.message, patience: error.patience } });
  } finally {
    for (const work of afterReply.splice(0)) work();
  }
}

Object.assign(globalThis, { gantry: { call, handles } });
