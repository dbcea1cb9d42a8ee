// Lists that have no element for each row: `name [x] name [x]`.
import { childrenOf, isElement, isShadowedForm, isTextNode, parentOf } from './dom.js';

export const PEERS_EACH_SIDE = 4;
const MOST_IN_A_BAR = 8;
const MOST_SIBLINGS = 2000;
const NAMED = '[aria-label], [title]';
const PRESSED = 'button, [role=button], [type=checkbox]';

/**
 * Whether `node` says nothing but the wording of its buttons and links.
 * @param {Node} node
 * @returns {boolean}
 */
function isBar(node) {
  if (!isElement(node)) return !isTextNode(node) || !/[\p{L}\p{N}]/u.test(node.data);
  if (node.matches(`a, ${PRESSED}`)) return true;
  return (
    node.childElementCount <= MOST_IN_A_BAR &&
    !node.matches('input, select, textarea, img[alt]') &&
    childrenOf(node).every(isBar)
  );
}

/**
 * What a control, or a bar of them, reads as.
 * @param {Element} element
 */
function wordingOf(element) {
  const text = element.textContent.trim();
  if (text) return text;
  const first = (/** @type {string} */ kind) => (element.matches(kind) ? element : element.querySelector(kind));
  const named = first(NAMED);
  return named?.ariaLabel ?? named?.getAttribute('title') ?? first(PRESSED)?.localName;
}

/**
 * The runs into which `mark` and its twins part their siblings.
 * @param {Element} mark
 */
function runsAround(mark) {
  const parent = mark.parentElement;
  if (!parent || isShadowedForm(parent) || parent.childElementCount < 2 || parent.childElementCount > MOST_SIBLINGS)
    return undefined;
  const wording = wordingOf(mark);
  const isTwin = (/** @type {Node} */ node) =>
    isElement(node) &&
    node.localName === mark.localName &&
    node.className === mark.className &&
    wordingOf(node) === wording;
  if (!wording || ![...parent.children].some((child) => child !== mark && isTwin(child))) return undefined;
  const nodes = [...parent.childNodes].filter(
    (node) => node.nodeType !== Node.COMMENT_NODE && (node.textContent?.trim() || isTwin(node)),
  );
  /** @type {Node[][]} */
  const runs = [[]];
  for (const node of isTwin(nodes[0]) ? nodes.reverse() : nodes) {
    runs[runs.length - 1].push(node);
    if (isTwin(node)) runs.push([]);
  }
  const at = runs.findIndex((run) => run.includes(mark));
  const near = runs.slice(Math.max(0, at - PEERS_EACH_SIDE), at + PEERS_EACH_SIDE + 1);
  const others = near.filter((run) => run !== runs[at] && run.length);
  return runs[at].length > 1 && others.some((run) => run.length > 1) ? { own: runs[at], others } : undefined;
}

/**
 * The run of siblings that stands for the control's row, and those around it.
 * @param {Element} control
 * @returns {{own: Node[], others: Node[][]} | undefined}
 */
export function flatRows(control) {
  // The cell, bar or table row that holds nothing but controls stands in the run for them.
  for (let mark = control; ;) {
    const runs = mark.localName === 'a' ? undefined : runsAround(mark);
    const up = parentOf(mark);
    if (runs || !up || up.childElementCount > MOST_IN_A_BAR) return runs;
    if (!childrenOf(up).every((node) => node === mark || isBar(node))) return undefined;
    mark = up;
  }
}
