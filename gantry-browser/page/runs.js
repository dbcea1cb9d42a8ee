// Lists that have no element for each row: `name [x] name [x]`.
import { childrenOf, isElement, isTextNode, parentOf } from './dom.js';

export const PEERS_EACH_SIDE = 4;
const MOST_IN_A_BAR = 8;
const MOST_IN_A_RUN = 24;
const MOST_SIBLINGS = 10000;
const MOST_WORDING = 200;
const NAMED = '[aria-label], [title]';
const PRESSED = 'button, [role=button], [type=checkbox]';

/**
 * Whether `node` says nothing but the wording of its buttons and links.
 * @param {Node} node
 * @returns {boolean}
 */
export function isBar(node) {
  if (!isElement(node)) return !isTextNode(node) || !/[\p{L}\p{N}]/u.test(node.data);
  if (node.matches(`a, ${PRESSED}`)) return true;
  return (
    node.childElementCount <= MOST_IN_A_BAR &&
    !node.matches('input, select, textarea, img[alt]') &&
    childrenOf(node).every(isBar)
  );
}

/**
 * What a control, or a bar of them, has in common with its twins.
 * @param {Node} node
 */
function likenessOf(node) {
  if (!isElement(node) || node.localName === 'a') return '';
  const first = (/** @type {string} */ kind) => (node.matches(kind) ? node : node.querySelector(kind));
  const named = () => first(NAMED)?.ariaLabel ?? first(NAMED)?.getAttribute('title');
  const wording = node.textContent.trim() || (named() ?? first(PRESSED)?.localName);
  return wording ? `${node.localName} ${node.classList[0]} ${wording}` : '';
}

/** The children of one element, as the runs into which any set of twins parts them. */
class Siblings {
  /** @param {Element} parent */
  constructor(parent) {
    this.nodes = childrenOf(parent).filter((node) => isElement(node) || isTextNode(node));
    /** @type {Map<Node, string>} */
    this.likeness = new Map(this.nodes.map((node) => [node, likenessOf(node)]));
    this.twins = Map.groupBy(this.nodes, (node) => this.likeness.get(node));
    /** @type {Map<string, Node[][]>} */
    this.runs = new Map();
  }

  /** @param {string} likeness */
  partedBy(likeness) {
    const isTwin = (/** @type {Node} */ node) => this.likeness.get(node) === likeness;
    const nodes = this.nodes.filter((node) => isTwin(node) || node.textContent?.trim());
    /** @type {Node[][]} */
    const runs = [[]];
    for (const node of isTwin(nodes[0]) ? nodes.reverse() : nodes) {
      runs[runs.length - 1].push(node);
      if (isTwin(node)) runs.push([]);
    }
    this.runs.set(likeness, runs);
    return runs;
  }

  /** @param {Element} mark */
  around(mark) {
    const likeness = this.likeness.get(mark);
    if (!likeness || this.twins.get(likeness)?.length === 1) return undefined;
    const runs = this.runs.get(likeness) ?? this.partedBy(likeness);
    const at = runs.findIndex((run) => run.at(-1) === mark);
    const near = runs.slice(Math.max(0, at - PEERS_EACH_SIDE), at + PEERS_EACH_SIDE + 1);
    const others = near.filter((run) => run !== runs[at] && run.length).map((run) => run.slice(-MOST_IN_A_RUN));
    return runs[at].length > 1 && others.some((run) => run.length > 1)
      ? { own: runs[at].slice(-MOST_IN_A_RUN), others }
      : undefined;
  }
}

/** Finds runs, and remembers what it read for as long as the page stands still. */
export class Runs {
  constructor() {
    /** @type {Map<Element, Siblings>} */
    this.known = new Map();
  }

  /**
   * The run of siblings that stands for the control's row, and those around it.
   * @param {Element} control
   * @returns {{own: Node[], others: Node[][]} | undefined}
   */
  of(control) {
    // The cell, bar or table row that holds nothing but controls stands in the run for them.
    for (let mark = control, up; (up = parentOf(mark)); mark = up) {
      const runs = this.around(mark, up);
      if (runs || up.childElementCount > MOST_IN_A_BAR) return runs;
      if (!childrenOf(up).every((node) => node === mark || isBar(node))) break;
    }
    return undefined;
  }

  /**
   * @param {Element} mark
   * @param {Element} parent
   */
  around(mark, parent) {
    if (parent.childElementCount < 2 || parent.childElementCount > MOST_SIBLINGS) return undefined;
    const likeness = likenessOf(mark);
    if (!likeness || likeness.length > MOST_WORDING) return undefined;
    let siblings = this.known.get(parent);
    if (!siblings) this.known.set(parent, (siblings = new Siblings(parent)));
    return siblings.around(mark);
  }
}
