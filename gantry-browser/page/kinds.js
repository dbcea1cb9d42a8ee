// Which elements matter, and as what.
import { listening } from './bridge.js';
import { areaOf } from './dom.js';
import { ROLE_ATTRIBUTES, wordSet } from './roles.js';

const KEPT_ROLES = wordSet(
  'heading img row listitem cell gridcell columnheader rowheader dialog alertdialog alert menu progressbar meter ' +
    'frame canvas embed video audio',
);
const GRIPS = /^(?:grab|move|\w+-resize)$/;
const REACTS = '[onclick], [ondblclick], [onmousedown], [onmouseup], [onpointerdown], [tabindex="0"]';
const DRAGS = '[draggable=true]';
export const LABELLED = '[aria-label], [aria-labelledby]';
const TITLED = `${LABELLED}, [title]`;
const MARKS = [ROLE_ATTRIBUTES, REACTS, DRAGS, TITLED, '[aria-hidden]'].join();

/**
 * Whether any attribute bears on the element's role, name or use. For most, this one question settles all that.
 * @param {Element} element
 */
export const isMarked = (element) => element.hasAttributes() && element.matches(MARKS);

/**
 * How something that is no control answers the pointer, if it does.
 * @param {import('./scan.js').Part} part
 * @param {string} cursor Empty if it has its parent's.
 * @param {import('./dom.js').Box} view
 */
export function pointerRoleOf({ element, marked, scrolls, shown }, cursor, view) {
  if ((marked && element.matches(DRAGS)) || (cursor && GRIPS.test(cursor))) return 'draggable';
  if (cursor === 'pointer') return 'clickable';
  if (scrolls || !(listening.has(element) || (marked && element.matches(REACTS)))) return undefined;
  const isPage = element === document.body || element === document.documentElement || areaOf(shown) >= areaOf(view) / 2;
  return isPage ? undefined : 'clickable';
}

/**
 * The role under which something that is no control is kept. Nothing for a mere wrapper.
 * @param {import('./scan.js').Part} part
 * @param {string | undefined} pointerRole
 * @param {boolean} whole A search also finds things by their titles.
 */
export function keptRoleOf({ element, role, marked, scrolls }, pointerRole, whole) {
  if (role && KEPT_ROLES.has(role)) return role;
  if (pointerRole) return pointerRole;
  if (scrolls) return 'scrollable';
  return marked && element.matches(whole ? TITLED : LABELLED) ? 'generic' : undefined;
}
