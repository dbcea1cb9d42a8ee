// Addresses that a page cannot open in the browser, of which Chromium says nothing.
import { climb } from './dom.js';
import { Refusal, quote, shorten } from './text.js';

/** What any page may open. */
const WEB_SCHEMES = /^(?:https?|javascript|blob|about):/;
/** The rest of what Chromium handles itself, and opens only from a page of the same kind. */
const LOCAL_SCHEMES = /^(?:data|file|filesystem|chrome[\w-]*|edge|view-source):/;

/** @param {string} address */
export const isForAnotherProgram = (address) => !WEB_SCHEMES.test(address) && !LOCAL_SCHEMES.test(address);

/** @type {{address: string, click?: Event}} */
let deadEnd = { address: '' };

/** @param {Event} click */
const noteLinkClick = (click) => void (deadEnd.click = click);

/**
 * Watches the coming click if `target` leads to a local file, a browser page or another program.
 * @param {Element} target
 */
export function watchDeadEnd(target) {
  const link = climb(target, (at) => at.matches('a[href], area[href]'));
  if (!(link instanceof HTMLAnchorElement || link instanceof HTMLAreaElement) || link.isContentEditable) return false;
  const opens =
    WEB_SCHEMES.test(link.protocol) ||
    (link.protocol === 'data:'
      ? link.hasAttribute('download') || self !== top
      : link.protocol === new URL(document.baseURI).protocol);
  if (opens) return false;
  deadEnd = { address: link.href };
  addEventListener('click', noteLinkClick, { capture: true, once: true });
  return true;
}

/** Fails, unless the page took the click for itself. */
export function checkDeadEnd() {
  const { address, click } = deadEnd;
  if (click && !click.defaultPrevented)
    throw new Refusal(`The link was not followed: a page cannot open ${quote(shorten(address, 200))} in the browser.`);
}
