// Tells a text that ticks from one that now names something else.

/** @typedef {import('./rows.js').Surroundings} Surroundings */

/** `unsure` is a change of digits that may turn out to be a tick, if it changes again. */
/** @typedef {'same' | 'unsure' | 'other'} Drift */

const NUMBER = /[-+]?\d+(?:[.,:]\d+)*/g;
const ELAPSED = /\bago\b|\bjust now\b|\d\s?(?:%|(?:ms|s|secs?|seconds?)\b)|\(\d+\)/i;
const STATUS =
  /^(?:new|open|queued|waiting|pending|starting|running|in progress|processing|loading|saving|saved|syncing|synced|ready|done|finished|completed?|passed|failed|ok|idle|busy|away|active|inactive|online|offline|healthy|up|down|paused|stopped|connecting|connected|typing)[.…]*$/i;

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
  /** @param {string} text */
  const timeless = (text) =>
    text.replace(/just now|(?:\d+|an?|a few) ?\p{L}+ ago|[\d.,]+ ?(?:%|(?:ms|s|secs?|seconds?)\b)|\(\d+\)/giu, '#');
  return ELAPSED.test(was) && timeless(was) === timeless(now);
}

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
   * @returns {Drift}
   */
  judge(place, was, now) {
    if (was === now || passes(was, now)) return 'same';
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
    return [{ text, next, place: `row ${i}`, unique: !was.peers.some((peer) => peer.includes(text)) }];
  });
  // A position number stays behind when rows shift, so it tells nothing apart.
  const telling = kept.filter(isWordy);
  const wasApart = (/** @type {string[]} */ peer) => was.texts.some((text) => !peer.includes(text));
  const stillApart = was.peers.every((peer) => !wasApart(peer) || telling.some((text) => !peer.includes(text)));
  return { changes, stillApart };
}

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
    const timeOnly = changes.every(({ text, next, unique }) => !unique && passes(text, next));
    const numbered = was.texts.every(
      (text) =>
        !isWordy(text) ||
        changes.some((c) => c.text === text && passes(text, c.next)) ||
        was.peers.some((peer) => peer.includes(text)),
    );
    const keptNumber = was.texts.some((text) => /^\W?\d+$/.test(text) && now.texts.includes(text));
    return timeOnly || (numbered && keptNumber && changes.every(({ text, next }) => passes(text, next)))
      ? 'same'
      : 'other';
  }
  return worst(changes.map(({ text, next, place, unique }) => (unique ? ticks.judge(place, text, next) : 'same')));
}

/**
 * Whether the row now plainly stands for something else, and has not just been updated.
 * @param {Surroundings} was
 * @param {Surroundings} now
 */
export function isRecycled(was, now) {
  const { changes, stillApart } = compareTexts(was, now);
  const telling = changes.filter(({ text, next }) => !passes(text, next));
  if (!telling.length) return false;
  const title = was.texts.find((text) => isWordy(text) && !was.peers.some((peer) => peer.includes(text)));
  const movedAway = (/** @type {string} */ text) =>
    /\p{L}/u.test(text) && now.peers.some((peer) => peer.includes(text));
  return (
    (!stillApart && telling.some(({ text }) => isWordy(text))) ||
    telling.some(({ text, unique }) => unique && ((text === title && was.peers.length > 0) || movedAway(text)))
  );
}

/**
 * @param {Surroundings} was
 * @param {Surroundings} now
 * @param {Ticks} ticks
 */
export const captionDrift = (was, now, ticks) =>
  worst(
    was.captions.map((text, i) =>
      !text || now.captions.includes(text) ? 'same' : ticks.judge(`caption ${i}`, text, now.captions[i] ?? ''),
    ),
  );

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
  return /\(\d+\)|\d:\d/.test(was) ? ticks.judge('name', was.replace(/[()]/g, ''), now.replace(/[()]/g, '')) : 'same';
}
