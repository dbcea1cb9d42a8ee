// Whether the page shows a text, for waiting, and bringing it into view, for scrolling.
import { boxOf, centreOf, climb, holds, roomy, viewportBox } from './dom.js';
import { typedField } from './fields.js';
import { Index } from './find.js';
import { scrollAxes, scrollsViewport } from './layout.js';
import { Look } from './refs.js';
import { scrollerFor } from './scroll.js';
import { Match, matcher, placesOf } from './text.js';

/** A text may run across this many links or cells. */
const MOST_PIECES = 9;
const MOST_PLACES = 20;

/**
 * The element that shows `text` best, if any does.
 * @param {string} text
 * @param {Index['texts']} texts
 */
function holderOf(text, texts) {
  const match = matcher(text);
  let best = { fit: Match.fragment, element: /** @type {Element | undefined} */ (undefined) };
  for (const { element, text: have } of texts) if (match(have) > best.fit) best = { fit: match(have), element };
  /** @param {Index['texts']} pieces */
  const haveIt = (pieces) => match(pieces.map((each) => each.text).join(' ')) > Match.fragment;
  if (best.element || !haveIt(texts)) return best.element;
  return texts.find((_, i) => haveIt(texts.slice(Math.max(0, i + 1 - MOST_PIECES), i + 1)))?.element;
}

/**
 * The first character of `text`, where `element` draws it.
 * @param {Element} element
 * @param {string} text
 */
function startOf(element, text) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const range = new Range();
  let [node, end] = [/** @type {Text | null} */ (null), 0];
  for (const { index } of placesOf(text, element.textContent, 'i').slice(0, MOST_PLACES)) {
    while (end <= index && (node = /** @type {Text | null} */ (walker.nextNode()))) end += node.length;
    if (!node) break;
    range.setStart(node, index - end + node.length);
    range.setEnd(node, range.startOffset + 1);
    if (roomy(boxOf(range))) return range;
  }
  return undefined;
}

/**
 * @param {Element} element
 * @param {string} text
 */
function scrollToText(element, text) {
  element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  // One element can hold a whole log.
  const start = startOf(element, text);
  if (!start) return;
  climb(element, (at) => {
    const isPage = at === document.documentElement;
    if (!isPage && (scrollsViewport(at) || !scrollAxes(at).y)) return;
    const [sight, { y }] = [isPage ? viewportBox() : boxOf(at), centreOf(boxOf(start))];
    if (y < sight.top || y > sight.bottom)
      (isPage ? window : at).scrollBy({ top: y - centreOf(sight).y, behavior: 'instant' });
  });
}

/**
 * Looks for `text`, and scrolls to it if asked.
 * @param {string} text
 * @param {number | null} id A container to look in.
 * @param {boolean} reveal
 */
export function seek(text, id, reveal) {
  const container = id === null ? undefined : scrollerFor(id, 'y');
  // What was typed into a search box is not the result that is looked for.
  const field = typedField();
  const typed = field && (!reveal || field.localName === 'input') ? field : undefined;
  /** @type {(entry: Index['texts'][0]) => boolean} */
  const counts = ({ element, unseen }) =>
    !unseen && (!container || holds(container, element)) && !(typed && holds(typed, element));
  // What is waited for is mostly in view, which spares a scan of the whole page.
  if (!reveal && holderOf(text, new Index(undefined, viewportBox()).texts.filter(counts)))
    return { shown: true, frames: [] };
  const index = new Index();
  const element = holderOf(text, index.texts.filter(counts));
  if (reveal && element) scrollToText(element, text);
  return { shown: element !== undefined, frames: index.frames(new Look()) };
}
