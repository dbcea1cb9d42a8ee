// Checks that a click on a checkbox, switch or radio button took.
import { entryOf, titleOf, verified } from './refs.js';
import { queryDeep } from './dom.js';
import { roleOf } from './roles.js';
import { DIALOG } from './rows.js';
import { Refusal } from './text.js';
import { checkedState } from './values.js';

/** The state that the click under way should change, and the dialogs that were open before it. */
let toggle = { state: /** @type {string | null} */ (null), dialogs: 0 };

const countDialogs = () =>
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
 * @param {number} id
 * @returns {string | null} What went wrong, if the very same control is as it was.
 */
export function untoggled(id) {
  try {
    const entry = entryOf(id);
    const element = verified(entry);
    // A dialog that asks first is the click's due effect.
    if (checkedState(element) !== toggle.state || !element.checkVisibility() || countDialogs() > toggle.dialogs)
      return null;
    const state = { true: 'checked', false: 'unchecked' }[toggle.state ?? ''] ?? 'mixed';
    return `${titleOf(entry)} was clicked, but is still ${state}: the page ignored or undid that.`;
  } catch (error) {
    // It has changed, gone, or stands for another row now.
    if (error instanceof Refusal) return null;
    throw error;
  }
}
