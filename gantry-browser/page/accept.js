// Takes what our own action changed as seen, so that the turn's next call can act beside it.
import { dialogOf } from './captions.js';
import { holds } from './dom.js';
import { isRecycled, ownEdits, tradedPlaces } from './drift.js';
import { NOTHING_AROUND, entries, sightOf } from './refs.js';
import { RowReader } from './rows.js';
import { tidy } from './text.js';
import { checkedState } from './values.js';

/** @typedef {import('./refs.js').Entry} Entry */
/** @typedef {import('./rows.js').Surroundings} Surroundings */

/**
 * Takes the rows that hold `target` as seen, where they pass a test.
 * @param {Element} target
 * @param {(was: Surroundings, now: Surroundings) => boolean} passes
 * @returns {boolean} Whether all did.
 */
function acceptRows(target, passes) {
  const reader = new RowReader();
  const inRow = [...entries.values()].filter(
    ({ retired, element, sight: { around } }) =>
      !retired && around.row?.contains(target) && around.row.contains(element),
  );
  const failed = inRow.filter(({ sight, element }) => {
    const { around } = sightOf(element, reader);
    if (!passes(sight.around, around)) return true;
    sight.around = around;
    return false;
  });
  return !failed.length;
}

/**
 * A click may change its own state, and counts in its row.
 * @param {Entry} entry
 */
export function acceptClick({ element, sight }) {
  if (sight.checked) sight.checked = checkedState(element);
  acceptRows(
    element,
    (was, now) => now.texts.every((text, i) => text === was.texts[i] || !/\p{L}/u.test(text)) && !isRecycled(was, now),
  );
}

/**
 * Typing or choosing may rewrite the very text that a row is known by.
 * @param {Element} field
 * @param {{was: string, now: string}} edit What it held or showed.
 * @returns {boolean} False if the field's row has gone on to another record, as when a list sorts itself again.
 */
export function acceptEdit(field, { was, now }) {
  ownEdits.push({ was: tidy(was), now: tidy(now) });
  // An edit changes the heading over its own results, and clears the error above a dialog's fields.
  const part = dialogOf(field) ?? field;
  const reader = new RowReader();
  for (const { element, sight } of entries.values()) {
    if (!sight.around.texts.length && holds(part, element))
      sight.around = sightOf(element, reader, sight.around === NOTHING_AROUND).around;
  }
  return acceptRows(field, (before, after) => !tradedPlaces(before, after));
}

/**
 * A list's choice may also be part of its name.
 * @param {Entry} entry
 * @param {{was: string, now: string}} edit
 */
export function acceptChoice(entry, edit) {
  const kept = acceptEdit(entry.element, edit);
  if (kept) entry.sight = { ...sightOf(entry.element, new RowReader()), around: entry.sight.around };
  return kept;
}
