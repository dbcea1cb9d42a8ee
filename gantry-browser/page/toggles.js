// Checks that a click on a checkbox, switch or radio button took.
import { countDialogs } from './captions.js';
import { entryOf, stillThere, titleOf } from './refs.js';
import { roleOf } from './roles.js';
import { lateReply } from './settle.js';
import { checkedState } from './values.js';

/** The state that the click under way should change, and the dialogs that were open before it. */
let toggle = { state: /** @type {string | null} */ (null), dialogs: 0 };

/**
 * @param {Element} element About to be clicked.
 * @returns {boolean} Whether that should change its state.
 */
export function beginToggle(element) {
  const role = roleOf(element);
  const state = /^(checkbox|switch|radio)$/.test(role) ? checkedState(element) : null;
  if (!state || (role === 'radio' && state === 'true')) return false;
  toggle = { state, dialogs: countDialogs() };
  return true;
}

/**
 * The state of the very same control, if that is as it was.
 * @param {import('./refs.js').Entry} entry
 */
function unchangedState(entry) {
  const element = stillThere(entry);
  if (!element?.checkVisibility() || checkedState(element) !== toggle.state) return undefined;
  return { true: 'checked', false: 'unchecked' }[toggle.state ?? ''] ?? 'mixed';
}

/**
 * @param {number} id
 * @returns {Promise<{fault?: string, remark?: string}>}
 */
export async function untoggled(id) {
  const entry = entryOf(id);
  const state = unchangedState(entry);
  // A dialog that asks first is the click's due effect.
  if (state && countDialogs() > toggle.dialogs) return { remark: `It is still ${state}.` };
  if (state) await lateReply();
  if (!state || !unchangedState(entry)) return {};
  return { fault: `${titleOf(entry)} was clicked, but is still ${state}: the page ignored or undid that.` };
}
