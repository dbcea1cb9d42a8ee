// What tells controls apart when the page says it only in pictures, colours and class names.
import { boxOf, roomy } from './dom.js';
import { drawsSomething, rgba } from './paint.js';
import { quote, shorten } from './text.js';

const STATE_CLASS =
  /(?:^|\s)(?:\w+-{1,2}|\w+_{1,2})?(?<!(?:not|non?|un|in)[-_]+)(active|selected|checked|current)(?=\s|$)/;
const SAYS_ITS_STATE =
  'input, option, [aria-selected], [aria-pressed], [aria-checked], [aria-current], [aria-expanded]';

/**
 * The class that marks one of several things as the chosen one. A list puts it on the item around a link.
 * @param {Element} element
 */
function stateClassOf(element) {
  const item = element.parentElement;
  const around = item?.localName === 'li' && item.childElementCount === 1 ? item.className : '';
  const own = element.getAttribute('class');
  const state = (own || around) && STATE_CLASS.exec(`${own ?? ''} ${around}`)?.[1];
  return state && !element.matches(SAYS_ITS_STATE) ? state : undefined;
}

/**
 * A class that may say what `element` is. One that its neighbours lack says most.
 * @param {Element} element
 */
function tellingClassOf(element) {
  const wordy = [...element.classList].filter(
    (name) =>
      /^[a-z][a-z_-]{2,24}$/.test(name) &&
      !/^(?:btn|icon|button|fas?|flex)$|^css-/.test(name) &&
      !STATE_CLASS.test(name),
  );
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return wordy.find((name) => !neighbours.some((other) => other?.classList.contains(name))) ?? wordy[0];
}

/**
 * A title inside an icon, its picture's file, its class or its shape.
 * @param {Element} element
 */
export function iconWordOf(element) {
  const parts = [element, ...[...element.querySelectorAll('*')].slice(0, 3)];
  const files = parts.map((part) => /([\w-]+)\.\w+$/.exec(part.getAttribute('src') ?? '')?.[1]);
  const shape = element instanceof SVGGeometryElement ? element.localName : '';
  const titles = parts.map((part) => part.getAttribute('title'));
  return [...titles, ...files, ...parts.map(tellingClassOf), element.id, shape].find(Boolean);
}

/**
 * Whether a cell that has no text is a tick or a cross, and not empty.
 * @param {Element} cell
 */
export function showsOnlyAnIcon(cell) {
  const icon = !cell.matches('[colspan]') && cell.querySelector('svg, i[class], span[class]');
  return icon ? !cell.textContent.trim() && roomy(boxOf(icon)) && drawsSomething(icon) : false;
}

/**
 * The colour of a swatch or a shape, which shows nothing else.
 * @param {Element} element
 */
function plainColourOf(element) {
  if (element.childElementCount || element.matches('img, input')) return undefined;
  const style = getComputedStyle(element);
  if (`${style.backgroundImage} ${style.maskImage} ${style.content}` !== 'none none normal') return undefined;
  const paint = element instanceof SVGGeometryElement ? style.fill : style.backgroundColor;
  const [red, green, blue, alpha] = /^(?:none|url)/.test(paint) ? [0, 0, 0, 0] : rgba(paint);
  if (alpha < 0.95) return undefined;
  return `#${[red, green, blue].map((part) => Math.round(part).toString(16).padStart(2, '0')).join('')}`;
}

/**
 * The words for a line, after its name.
 * @param {Element} element
 * @param {string} role
 * @param {boolean} nameless
 */
export function hintsOf(element, role, nameless) {
  if (!/^(clickable|draggable|button|link|img|listitem)$/.test(role)) return [];
  const state = stateClassOf(element);
  if (!nameless && !state) return [];
  const hint = [nameless && shorten(iconWordOf(element) ?? '', 40), state].filter(Boolean).join(' ');
  const colour = nameless && plainColourOf(element);
  return [...(hint ? [`hint=${quote(hint)}`] : []), ...(colour ? [`color=${quote(colour)}`] : [])];
}
