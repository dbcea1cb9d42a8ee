// Tells a text that ticks from one that now names something else.
import { BUSY_WORDS, Match, SAYS_WAIT, essence, matcher, placesOf, tidy } from './text.js';

/** @typedef {import('./rows.js').Surroundings} Surroundings */

/** `unsure` is a change of digits that may turn out to be a tick, if it changes again. */
/** @typedef {'same' | 'unsure' | 'other'} Drift */

const NUMBER = /[-+]?\d+(?:[.,:]\d+)*/g;
/** Ages, durations, percentages and counts in brackets. */
const RUNNING =
  /just now|(?:(?:less than|about|over|almost) )?(?:\d+|an?|a few) ?\p{L}+ ago|(?:[\d.,]+ ?(?:%|(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b) ?)+|\(\d+\)/giu;
/** Numbers that measure and do not name: "3 comments", "12:04:55", a lone small number. */
const MEASURES = /\b\d{1,3}(?:[.,]\d+)* ?\p{Ll}+\b|\b\d[\d.,]* ?(?:\p{Ll}*s|[KMGT]i?B)\b|\d+:\d\d:\d\d|^\d\d?$/gu;
/** A bare number that moves by more than this is another room or seat, and no count. */
const MOST_COUNTED = 9;
/** A number straight after a noun names something, whatever follows: "Invoice 104 for Ann". */
const NUMBERED = /\p{Lu}\p{L}*(?<!ing|ed|Found) #?\d+/gu;
const STATUS =
  /^(?:new|open|queued|waiting|pending|starting|running|in progress|processing|loading|saving|saved|syncing|synced|ready|done|finished|completed?|passed|failed|ok|idle|busy|away|active|inactive|online|offline|healthy|up|down|paused|stopped|connecting|connected|typing)[.…]*$/i;
const SAVE_STATE = /^(?=.{0,30}$).*\b(?:un|auto)?sav(?:ed|ing)\b/i;

/** @type {(was: string[], now: string[]) => boolean} */
export const sameTexts = (was, now) => was.length === now.length && was.every((text, i) => text === now[i]);

/** @param {string} text */
const shapeOf = (text) => text.replace(NUMBER, '#');

/** @param {string} text */
const isWordy = (text) => /\p{L}|\d{3}/u.test(text);

/**
 * Whether the change is plainly time passing or a state moving on.
 * @param {string} was
 * @param {string} now
 */
function passes(was, now) {
  if (STATUS.test(was) && (!now || STATUS.test(now))) return true;
  const differsIn = (/** @type {RegExp} */ part) => was.replace(part, '#') === now.replace(part, '#');
  // The second is for spinners drawn with dots and glyphs.
  return (
    differsIn(RUNNING) || (!/\d/.test(was) && essence(was) === essence(now) && /[.…\u2800-\u28ff|/\\-]/.test(was + now))
  );
}

/** @type {(was: string, now: string) => boolean} */
const remeasured = (was, now) => was.replace(MEASURES, '#') === now.replace(MEASURES, '#');

/**
 * Whether a cell after a row's title has only moved on: to another stage, or by a small step of a price.
 * @param {string} was
 * @param {string} now
 */
function movesOn(was, now) {
  const isStage = (/** @type {string} */ text) => STATUS.test(text) || /^\p{L}{2,}(?:ing|ed)[.…]*$/u.test(text);
  const amountOf = (/** @type {string} */ text) =>
    Number(/^\D{0,4}([\d,]+\.\d+)\D{0,4}$/.exec(text)?.[1].replaceAll(',', ''));
  return (isStage(was) && isStage(now)) || Math.abs(amountOf(now) / amountOf(was) - 1) <= 0.05;
}

/**
 * Whether a row shows buttons under the pointer, for which a cell has to make room.
 * @type {(was: Surroundings, now: Surroundings) => boolean}
 */
const showsMoreButtons = (was, now) => Number(now.buttons) > Number(was.buttons) && !!now.row?.matches(':hover');

/** @type {(was: string, now: string) => boolean} */
const isStatusLine = (was, now) =>
  SAYS_WAIT.test(was) || (was.length < 20 && BUSY_WORDS.test(was)) || (SAVE_STATE.test(was) && SAVE_STATE.test(now));

/**
 * What was typed or chosen since the last view, and in place of what.
 * @type {{was: string, now: string}[]}
 */
export const ownEdits = [];

/**
 * Whether a heading only mirrors a field, as a preview's does.
 * @type {(text: string, next: string) => boolean}
 */
const mirrorsEdit = (text, next) =>
  ownEdits.some(({ was, now }) => {
    const [place] = was && matcher(was)(text) >= Match.words ? placesOf(was, text) : [];
    const mirrored = place && tidy(text.slice(0, place.index) + now + text.slice(place.index + place[0].length));
    return now ? next === now || next === mirrored : text === was || next === mirrored;
  });

/** Learns which of one target's texts tick, by seeing them change twice. */
export class Ticks {
  constructor() {
    /** @type {Map<string, string | true>} */
    this.seen = new Map();
  }

  /**
   * @param {string} place
   * @param {string} was
   * @param {string} now
   * @param {boolean} [strict] Even what looks like time passing must be seen to run.
   * @returns {Drift}
   */
  judge(place, was, now, strict) {
    if (was === now || (!strict && passes(was, now))) return 'same';
    if (shapeOf(was) !== shapeOf(now)) return 'other';
    const key = `${place} ${shapeOf(was)}`;
    const before = this.seen.get(key) ?? now;
    this.seen.set(key, before === now ? now : true);
    return before === now ? 'unsure' : 'same';
  }

  /** Forgets single changes once the model has seen them, so that two far apart are not a tick. */
  rest() {
    for (const [key, value] of this.seen) if (value !== true) this.seen.delete(key);
  }
}

/**
 * @param {Drift[]} drifts
 * @returns {Drift}
 */
const worst = (drifts) => (drifts.includes('other') ? 'other' : drifts.includes('unsure') ? 'unsure' : 'same');

/**
 * @param {Surroundings} was
 * @param {Surroundings} now
 */
function compareTexts(was, now) {
  const aligned = was.texts.length === now.texts.length;
  const added = now.texts.filter((text) => !was.texts.includes(text));
  const stays = was.texts.map((text, i) => (aligned ? now.texts[i] === text : now.texts.includes(text)));
  const kept = was.texts.filter((_, i) => stays[i]);
  const changes = was.texts.flatMap((text, i) => {
    if (stays[i]) return [];
    const next = aligned ? now.texts[i] : (added.find((other) => shapeOf(other) === shapeOf(text)) ?? added[0] ?? '');
    return [{ text, next, at: i, unique: !was.peers.some((peer) => peer.includes(text)) }];
  });
  // A position number stays behind when rows shift, so it tells nothing apart.
  const telling = kept.filter(isWordy);
  const wasApart = (/** @type {string[]} */ peer) => was.texts.some((text) => !peer.includes(text));
  // A name can share its text with a timer.
  const shapes = changes.flatMap(({ text, next }) =>
    shapeOf(text) === shapeOf(next) && /\p{L}{3}/u.test(text.replace(RUNNING, '')) ? shapeOf(text) : [],
  );
  const isApart = (/** @type {string[]} */ peer) =>
    telling.some((text) => !peer.includes(text)) || shapes.some((shape) => !peer.map(shapeOf).includes(shape));
  const stillApart = was.peers.every((peer) => !wasApart(peer) || isApart(peer));
  return { changes, stillApart };
}

/**
 * Whether a column is live: the neighbours all stand as they did, and one has another number there too.
 * @param {Surroundings} was
 * @param {Surroundings} now
 * @param {number} column
 */
const runsInPeers = ({ peers }, now, column) =>
  peers.length === now.peers.length &&
  peers.every((peer, i) => sameTexts(peer.map(shapeOf), now.peers[i].map(shapeOf))) &&
  peers.some((peer, i) => peer[column] !== now.peers[i][column]);

/**
 * Whether a text is in the row's markup, and not drawn.
 * @param {string} text
 * @param {Element | null} row
 */
const isUnseen = (text, row) =>
  row instanceof HTMLElement &&
  essence(row.textContent).includes(essence(text)) &&
  !essence(row.innerText).includes(essence(text));

/**
 * Whether the row is still the one that was seen. Any doubt counts against it.
 * @param {Surroundings} was
 * @param {Surroundings} now
 * @param {Ticks} ticks
 * @returns {Drift}
 */
export function rowDrift(was, now, ticks) {
  const { changes, stillApart } = compareTexts(was, now);
  if (!changes.length) return 'same';
  if (!stillApart) {
    // The row is known by a short number alone, or not at all: only time may pass.
    const isNamed = (/** @type {string} */ text) => /^\W?\d+$/.test(text) && now.texts.includes(text);
    const known = was.texts.some(isNamed) || changes.every(({ unique }) => !unique);
    return known && changes.every(({ text, next }) => passes(text, next)) && !tradedPlaces(was, now) ? 'same' : 'other';
  }
  const titleAt = was.texts.findIndex((text, at) => text === now.texts[at] && isTitle(text, was.peers));
  /** @param {(typeof changes)[0]} change */
  const isDetail = ({ text, next, at }) =>
    (remeasured(text, next) && !(Math.abs(Number(text) - Number(next)) > MOST_COUNTED)) ||
    movesOn(text, next) ||
    (shapeOf(text) === shapeOf(next) && !text.match(NUMBERED) && runsInPeers(was, now, at)) ||
    showsMoreButtons(was, now) ||
    isUnseen(next, now.row);
  /** @param {(typeof changes)[0]} change */
  const judge = (change) =>
    !change.unique || (titleAt >= 0 && change.at > titleAt && isDetail(change))
      ? 'same'
      : ticks.judge(`row ${change.at}`, change.text, change.next);
  return worst(changes.map(judge));
}

/** @type {(text: string, peers: string[][]) => boolean} */
export const isTitle = (text, peers) => isWordy(text) && !peers.some((peer) => peer.includes(text));

/**
 * Whether the row now plainly stands for something else, and has not just been updated.
 * @param {Surroundings} was
 * @param {Surroundings} now
 */
export function isRecycled(was, now) {
  const { changes, stillApart } = compareTexts(was, now);
  const telling = changes.filter(({ text, next }) => !passes(text, next));
  if (!telling.length) return false;
  const title = was.texts.find((text) => isTitle(text, was.peers));
  const movedAway = (/** @type {string} */ text) =>
    /\p{L}/u.test(text) && now.peers.some((peer) => peer.includes(text));
  return (
    (!stillApart && telling.some(({ text }) => isWordy(text))) ||
    telling.some(({ text, unique }) => unique && ((text === title && was.peers.length > 0) || movedAway(text)))
  );
}

/**
 * Whether a text has gone from the row to a neighbour, or come from one. That tells a list that has
 * sorted itself again from a row whose cells an edit has changed.
 * @param {Surroundings} was
 * @param {Surroundings} now
 */
export function tradedPlaces(was, now) {
  /** @type {(from: Surroundings, to: Surroundings) => boolean} */
  const passedOn = (from, to) =>
    from.texts.some((text) => isTitle(text, from.peers) && !to.texts.includes(text) && !isTitle(text, to.peers));
  return passedOn(was, now) || passedOn(now, was);
}

/**
 * @param {Surroundings} was
 * @param {Surroundings} now
 * @param {Ticks} ticks
 */
export function captionDrift(was, now, ticks) {
  /** @type {(text: string, at: number) => Drift} */
  const judge = (text, at) => {
    const next = now.captions[at] ?? '';
    // A heading may count its rows. The count in a question is part of the question.
    const counts = !was.asks && remeasured(text, next) && String(text.match(NUMBERED)) === String(next.match(NUMBERED));
    return !text || counts || mirrorsEdit(text, next) || now.captions.includes(text) || isStatusLine(text, next)
      ? 'same'
      : ticks.judge(`caption ${at}`, text, next, was.asks);
  };
  return worst(was.captions.map(judge));
}

/**
 * A name may count seconds or unread items. Any other number in it is part of what it means.
 * @param {string} was
 * @param {string} now
 * @param {Ticks} ticks
 * @returns {Drift}
 */
export function nameDrift(was, now, ticks) {
  if (was === now) return 'same';
  /** @param {string} name */
  const timeless = (name) =>
    name.replace(/\d+(?::\d\d)+|[\d.]+ ?(?:s|secs?|seconds?)\b|\(\d+\)|\d+ ?\p{L}+ ago/giu, '#');
  if (timeless(was) !== timeless(now)) return 'other';
  // "Delete (3)" and "Book 10:30" look like counters, so they must be seen to run.
  const step = parseInt(was.replace(/^\D+/, '')) - parseInt(now.replace(/^\D+/, ''));
  if (Math.abs(step) > 120) return 'other';
  return /\(\d+\)|\d:\d/.test(was) ? ticks.judge('name', was.replace(/[()]/g, ''), now.replace(/[()]/g, '')) : 'same';
}
