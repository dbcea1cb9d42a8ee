// Closed shadow roots that the hook never saw, being declared in HTML or older than our attachment.
import { rootOf } from './dom.js';
import { wordSet } from './roles.js';
import { isLargeDocument } from './styles.js';

const SHADOW_HOSTS = wordSet(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span',
);

/** Elements that may hide one, for the driver to look into. */
export const suspects = { waiting: /** @type {Element[]} */ ([]), asked: new WeakSet() };

/**
 * @param {Element} element
 * @param {string} tag
 * @param {boolean} inline
 */
export function suspect(element, tag, inline) {
  const custom = tag.includes('-');
  if (!(custom || SHADOW_HOSTS.has(tag)) || suspects.asked.has(element)) return;
  const likely = custom || (!inline && !isLargeDocument()) || !element.firstChild;
  if (!likely || rootOf(element)) return;
  suspects.asked.add(element);
  suspects.waiting.push(element);
}
