// Checks that a click on a checkbox, switch or radio button took.
import { DIALOG } from './captions.js';
import { entryOf, titleOf, verified } from './refs.js';
import { queryDeep } from './dom.js';
import { roleOf } from './roles.js';
import { lateReply } from './settle.js';
import { Refusal } from './text.js';
import { checkedState } from './values.js';

/** The state that the click under way should change, and the dialogs that were open before it. */
let toggle = { state: /** @type {string | null} */ (null), dialogs: 0 };

export const countDialogs = () =>
  queryDeep(DIALOG).filter((dialog) => dialog.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .length;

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
  try {
    const element = verified(entry);
    if (checkedState(element) !== toggle.state || !element.checkVisibility()) return undefined;
    return { true: 'checked', false: 'unchecked' }[toggle.state ?? ''] ?? 'mixed';
  } catch (error) {
    // It has changed, gone, or stands for another row now.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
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
