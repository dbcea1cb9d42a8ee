// The whole page, or one element, as Markdown.
import { holds } from './dom.js';
import { iconWordOf, showsOnlyAnIcon } from './hints.js';
import { controlName, nameOf } from './names.js';
import { lineStart } from './outline.js';
import { Look, entryOf, verified } from './refs.js';
import { CONTROL_ROLES, isEditor } from './roles.js';
import { scan } from './scan.js';
import { drawn, tidy } from './text.js';
import { checkedState, shownValue } from './values.js';

/** @typedef {import('./scan.js').Seen} Seen */

/**
 * @param {Seen[]} list
 * @param {Element} root
 * @returns {Seen[]}
 */
const within = (list, root) => list.flatMap((seen) => (holds(root, seen.element) ? seen : within(seen.children, root)));

/** @param {HTMLAnchorElement} link */
function addressOf(link) {
  if (!/^https?:|^mailto:|^tel:|^file:/.test(link.href) || link.href.length > 300) return '';
  const here = link.origin === location.origin && link.protocol !== 'file:';
  if (here && link.pathname === location.pathname && link.search === location.search) return '';
  return here ? link.pathname + link.search + link.hash : link.href;
}

class Markdown {
  constructor() {
    this.look = new Look();
    /**
     * The frames to read next, in order.
     * @type {{owner: number, name: string}[]}
     */
    this.frames = [];
  }

  /**
   * @param {Seen[]} list
   * @returns {string[]} One block of Markdown for each paragraph, heading, list item or row.
   */
  blocks(list) {
    /** @type {string[]} */
    const blocks = [];
    let flow = { run: -1, text: '', code: false, start: '' };
    const flush = () => {
      const text = flow.code ? drawn(flow.text).trimEnd() : tidy(flow.text);
      if (text) blocks.push(flow.code && text.includes('\n') ? `\`\`\`\n${text}\n\`\`\`` : flow.start + text.trim());
      flow = { run: -1, text: '', code: false, start: '' };
    };
    let columns = 0;
    for (const seen of list) {
      const inline = this.inline(seen);
      if (inline === undefined || seen.run !== flow.run) flush();
      if (inline !== undefined) {
        const start = flow.text ? flow.start : lineStart(seen);
        flow = { run: seen.run, text: flow.text + inline, code: flow.code || Boolean(seen.preformatted), start };
      } else if (seen.role === 'row') {
        const cells = seen.children.map((cell) => this.line([cell]).replaceAll('|', '\\|'));
        blocks.push(`| ${cells.join(' | ')} |`);
        if (!columns) blocks.push(`|${'---|'.repeat(cells.length)}`);
      } else {
        for (const block of this.container(seen)) blocks.push(block);
      }
      columns = seen.role === 'row' ? seen.children.length : 0;
    }
    flush();
    return blocks;
  }

  /** @param {Seen[]} list */
  line(list) {
    return tidy(this.blocks(list).join(' '));
  }

  /** @param {Seen} seen */
  container({ element, role, children }) {
    if (role === 'frame') this.frames.push({ owner: this.look.ref(element, role, nameOf(element, false)), name: '' });
    if (element instanceof HTMLTextAreaElement) return [`\`\`\`\n${shownValue(element, Infinity)}\n\`\`\``];
    if (role === 'heading') {
      const level = Math.min(Number(element.ariaLevel ?? element.localName[1]) || 2, 6);
      return children.length ? [`${'#'.repeat(level)} ${this.line(children)}`] : [];
    }
    const blocks = this.blocks(children.filter((child) => !child.numbers));
    if (role !== 'listitem') return blocks;
    const bullet = children[0]?.numbers ? `${children[0].text} ` : '- ';
    return blocks.map((block, i) => (i ? `  ${block}` : bullet + block));
  }

  /**
   * @param {Seen} seen
   * @returns {string | undefined} Nothing for what does not flow with text.
   */
  inline({ element, role, text, children }) {
    if (role === 'text') return text;
    if (role === 'cell' && !children.length && showsOnlyAnIcon(element))
      return `![${iconWordOf(element.firstElementChild ?? element) ?? 'icon'}]`;
    if (role === 'img') return nameOf(element, false) ? `![${nameOf(element, false)}]` : this.line(children);
    if (role === 'progressbar' || role === 'meter') return `[${shownValue(element)}]`;
    if (!CONTROL_ROLES.has(role) || (children.length && (isEditor(element) || role === 'listbox'))) return undefined;
    if (element instanceof HTMLTextAreaElement && shownValue(element).includes('\n')) return undefined;
    const label = this.line(children);
    if (element instanceof HTMLAnchorElement) {
      const [name, address] = [label || controlName(element, role), addressOf(element)];
      return address && !element.closest('pre, code') ? `[${name}](${address})` : name;
    }
    const checked = checkedState(element);
    if (checked) return `[${checked === 'true' ? 'x' : ' '}] ${label}`;
    return `[${shownValue(element, Infinity) || label || (role === 'button' || role === 'option' ? controlName(element, role) : '')}]`;
  }
}

/** @param {number | null} id */
export function read(id) {
  const root = id === null ? undefined : verified(entryOf(id));
  const page = scan(null);
  const markdown = new Markdown();
  return { text: markdown.blocks(root ? within(page, root) : page).join('\n'), frames: markdown.frames };
}
