// Waits for what an action, or the page's loading, has set going, and for nothing else.
import { wasInView } from './view.js';
import { movesThings } from './aim.js';
import { caused, rareRoots, tellHook } from './bridge.js';
import { holds } from './dom.js';
import { isForAnotherProgram } from './links.js';
import { allInView } from './scan.js';
import { BUSY_WORDS, SAYS_WAIT, shorten, tidy } from './text.js';

/** Milliseconds. A timer longer than this is a toast's lifetime or a poll, unless the page looks busy. */
const SHORT_TIMER = 1000;
const SHORT_TIMER_ON_LOAD = 250;
const BUSY_TIMER = 2500;
/** An interval this slow is a clock or a poll, and not an animation. */
const CLOCK = 500;
/** How long new work keeps being put down to the action, and again after each of its first replies. */
const HORIZON = 1200;
const MOST_RENEWALS = 4;
/** An interval that has changed nothing for this long, or in three ticks, only keeps watch. */
const IDLE_INTERVAL = 150;
/** Of components of one tag, each of which has to be asked for its animations. */
const MOST_ANIMATED = 200;
const MOST_WAIT = 5000;
const REPLY_WAIT = 500;
/** A message to another thread or frame is not seen to arrive. */
const TASK_WAIT = 50;
/** How long images and the like get, once the document is parsed. */
const LOAD_WAIT = 1000;
const SPINNERS = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:indeterminate';
const BUSY_MARKS = `${SPINNERS}, [role=progressbar], progress, [class*=spinner], [class*=skeleton]`;

const NOTICES = '[role=alert], [role=status], [aria-live], output, [class*=toast], [class*=snackbar], [id*=toast]';

const watching = {
  /** The first document of a popup or frame takes over the window, and this script, from a blank one. */
  document,
  loading: true,
  since: 0,
  horizon: Infinity,
  renewals: 0,
  /** Something changed that the next frame may build on. */
  stirred: true,
  scrolledTo: 0,
  /** When the page last changed, or zero. */
  changed: 0,
  busy: /** @type {Node[]} */ ([]),
  /** The live regions that have changed, and what each was seen to say. */
  notices: /** @type {Map<Element, string>} */ (new Map()),
  download: false,
  /** An address for another program, which the page was kept from opening. */
  program: '',
  resting: false,
  oldAnimations: /** @type {Set<Animation>} */ (new Set()),
  wake: () => {},
};

const mutations = new MutationObserver((records) => {
  watching.changed = performance.now();
  // A dialog's `close` event comes with the next frame.
  watching.stirred ||= caused.watchesLayout || records.some((record) => record.attributeName === 'open');
  for (const { target, addedNodes } of records.slice(0, 50)) {
    const node = addedNodes[0] ?? target;
    if (watching.busy.length < 20 && looksBusy(node)) watching.busy.push(node);
    const element = node instanceof Element ? node : node.parentElement;
    const notice = element && Element.prototype.closest.call(element, NOTICES);
    if (notice && watching.notices.size < 5 && !watching.notices.has(notice)) watching.notices.set(notice, '');
  }
  if (watching.busy.length) watching.wake();
});

/** @param {Node} node */
function looksBusy(node) {
  const element = node instanceof Element ? node : node.parentElement;
  if (!element?.isConnected || element.childElementCount > 5 || !element.checkVisibility()) return false;
  return element.matches(BUSY_MARKS) || BUSY_WORDS.test(node.textContent?.slice(0, 200) ?? '');
}

/** Whether the page has put up a sign that can only mean "wait". */
const asksToWait = () =>
  watching.busy.some(
    (node) =>
      looksBusy(node) &&
      (SAYS_WAIT.test(node.textContent ?? '') || (node instanceof Element && node.matches(SPINNERS))),
  );

function pageLooksBusy() {
  if (!watching.loading) return !watching.changed || watching.busy.some(looksBusy);
  const { body } = document;
  if (!body || body.getElementsByTagName('*').length > 150) return false;
  return !body.innerText.trim() || body.innerText.split('\n').some((line) => line.length < 60 && BUSY_WORDS.test(line));
}

caused.onEnd = (work) => {
  if (work.kind === 'request' && watching.renewals++ < MOST_RENEWALS) {
    watching.horizon = Math.max(watching.horizon, performance.now() + HORIZON / 2);
  }
  watching.wake();
};

/** @param {Event} event A scroll is told in the frame that draws it, which is the last unless the page follows it. */
function noteScroll({ type }) {
  if (type === 'scroll') watching.scrolledTo = scrollY;
  watching.stirred ||= caused.followsScrolling;
}

/** @type {any} */ (globalThis).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) watching.download = true;
  // Chromium would ask whether to start that program, in a dialog that takes all input and that nobody can see.
  if (isForAnotherProgram(event.destination.url) && (navigator.webdriver || !watching.resting)) {
    event.preventDefault();
    watching.program = event.destination.url;
  }
});

/**
 * A shadow tree's changes are seen only by watching it too.
 * @param {Node} root
 */
export function watchTree(root) {
  mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

const allAnimations = () => [document, ...rareRoots(MOST_ANIMATED)].flatMap((root) => root.getAnimations());

function forgetCaused() {
  caused.work.clear();
  Object.assign(caused, { status: 0, printing: false });
}

/** Starts to put new work down to the action that is about to happen. */
export function watch() {
  const now = performance.now();
  forgetCaused();
  Object.assign(watching, {
    document,
    loading: false,
    since: now,
    horizon: now + HORIZON,
    renewals: 0,
    stirred: false,
    changed: 0,
  });
  Object.assign(watching, {
    scrolledTo: scrollY,
    busy: [],
    notices: new Map(),
    download: false,
    program: '',
    resting: false,
    oldAnimations: new Set(allAnimations()),
  });
  watchTree(document);
  addEventListener('scroll', noteScroll, { capture: true, passive: true });
  addEventListener('hashchange', noteScroll);
  tellHook('watch');
}

/** Goes on watching after a dialog, as if no time had passed. */
export function carryOn() {
  watching.since = performance.now();
  watching.horizon = watching.since + HORIZON;
}

export function rest() {
  mutations.disconnect();
  removeEventListener('scroll', noteScroll, true);
  forgetCaused();
  watching.busy = [];
  watching.loading = false;
  watching.resting = true;
  tellHook('rest');
}

/**
 * @param {number} most
 * @param {(done: () => void) => void} [start]
 * @returns {Promise<void>}
 */
function until(most, start) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, most);
    start?.(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/** @returns {Promise<unknown>} */
function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
}

/** Gives a message that the action sent, and that has had no answer yet, as long as a busy page gets. */
export async function lateReply() {
  if (![...caused.work.values()].some(({ kind }) => kind === 'reply')) return;
  await until(watching.since + BUSY_TIMER - performance.now(), (done) => (watching.wake = done));
  await nextFrame();
}

/** A frame that is out of sight is never painted, hence the bound. */
export const nextFrame = () => until(100, requestAnimationFrame).then(nextTask);

/** The time by which the work that is worth waiting for should have ended. */
function expectedEnd() {
  const { horizon, since, loading } = watching;
  let end = 0;
  /** @type {boolean | undefined} */
  let busy;
  const isBusy = () => (busy ??= pageLooksBusy());
  for (const { kind, delay, at } of caused.work.values()) {
    const timed = kind === 'timer' || kind === 'interval';
    const short = delay <= (loading ? SHORT_TIMER_ON_LOAD : SHORT_TIMER) && at + delay <= horizon + (loading ? 0 : 300);
    if (timed && !short) {
      if (at + delay <= horizon + BUSY_TIMER - HORIZON + 50 && isBusy()) end = Math.max(end, at + delay + REPLY_WAIT);
    } else if (kind === 'timer') end = Math.max(end, at + delay + REPLY_WAIT);
    else if (kind === 'interval') {
      const idle = Math.max(at, watching.changed) + Math.max(IDLE_INTERVAL, delay * 3.5);
      end = Math.max(end, isBusy() ? since + BUSY_TIMER : delay < CLOCK ? Math.min(idle, horizon) : 0);
    } else if (kind === 'frame') end = Math.max(end, horizon);
    else if (kind === 'task') end = Math.max(end, at <= horizon || isBusy() ? at + TASK_WAIT : 0);
    else if (at <= horizon || (kind === 'request' && isBusy())) {
      end = Math.max(end, kind === 'request' ? since + MOST_WAIT : at + REPLY_WAIT);
    }
  }
  // The answer may come by a way that the hook does not follow: a socket, a database, a stream of events.
  const unexplained = [...caused.work.values()].every(({ kind }) => kind === 'reply' || kind === 'task');
  if (unexplained && asksToWait()) end = Math.max(end, since + BUSY_TIMER);
  return Math.min(end, since + MOST_WAIT);
}

/** @returns {string[]} The notices that showed while we waited, and no longer do. */
function readNotices() {
  const texts = watching.notices.size ? allInView().filter((seen) => seen.role === 'text') : [];
  const gone = [...watching.notices].flatMap(([notice, before]) => {
    const now = tidy(texts.map((seen) => (holds(notice, seen.element) ? seen.text : '')).join(' '));
    if (now) watching.notices.set(notice, now);
    return before && !now && !BUSY_WORDS.test(before) && !wasInView(before) ? shorten(before, 200) : [];
  });
  return [...new Set(gone)];
}

/** The time after which a `<meta>` takes the page to another address. One that reloads it is a poll. */
function redirectDelay() {
  const content = document.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '';
  const [, seconds, address = ''] = /^\s*([\d.]+)\s*[;,]\s*(?:url\s*=)?[\s'"]*([^'"]*)/i.exec(content) ?? [];
  return seconds && URL.parse(address, location.href)?.pathname !== location.pathname
    ? Number(seconds) * 1000
    : Infinity;
}

async function loaded() {
  if (document.readyState === 'loading') await until(MOST_WAIT, (done) => addEventListener('DOMContentLoaded', done));
  if (document.readyState === 'interactive') await until(LOAD_WAIT, (done) => addEventListener('load', done));
  const redirect = redirectDelay();
  if (redirect <= SHORT_TIMER) await until(redirect + REPLY_WAIT);
  watching.since = performance.now();
  watching.horizon = watching.since + SHORT_TIMER_ON_LOAD + 50;
}

/** @param {boolean} stirred Whether the action itself moved something, such as the scroll position. */
export async function settle(stirred) {
  if (watching.document !== document) Object.assign(watching, { document, loading: true });
  if (watching.loading) await loaded();
  watching.stirred = !watching.loading && (watching.stirred || stirred || watching.scrolledTo !== scrollY);
  for (let frames = 0; ;) {
    await nextTask();
    if (watching.stirred && frames++ < 3) {
      watching.stirred = false;
      await nextFrame();
      continue;
    }
    const now = performance.now();
    const moving = allAnimations().filter(
      (animation) => !watching.oldAnimations.has(animation) && movesThings(animation),
    );
    const end = Math.max(
      expectedEnd(),
      moving.length ? Math.min(watching.horizon + 1000, watching.since + MOST_WAIT) : 0,
    );
    if (end <= now) break;
    readNotices();
    await until(end - now, (done) => {
      watching.wake = done;
      for (const animation of moving) animation.finished.then(done, done);
    });
    watching.stirred ||= moving.length > 0;
    frames = 2;
  }
  const requests = [...caused.work.values()].filter(
    ({ kind, at }) => kind === 'request' && at <= watching.since + HORIZON,
  );
  const unfinished =
    document.readyState === 'loading' ||
    asksToWait() ||
    (requests.length > 0 && performance.now() >= watching.since + MOST_WAIT);
  const missed = [...watching.notices.values()].some(Boolean) ? readNotices() : [];
  return {
    download: watching.download,
    program: watching.program,
    unfinished,
    status: caused.status,
    printing: caused.printing,
    missed,
    blank: watching.loading && pageLooksBusy(),
  };
}
