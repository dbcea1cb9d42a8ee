// The isolated end of the channels to hook.js and to the driver.

/**
 * Work that needs the page as it is now, but that the driver need not wait for.
 * @type {(() => void)[]}
 */
export const afterReply = [];

/**
 * Remembers an answer until the task ends: the page cannot change in the middle of one.
 * @template T
 * @param {() => T} ask
 * @returns {() => T}
 */
export function oncePerTask(ask) {
  /** @type {{answer: T} | undefined} */
  let known;
  return () => {
    if (!known) queueMicrotask(() => (known = undefined));
    return (known ??= { answer: ask() }).answer;
  };
}

/** @type {WeakMap<Element, ShadowRoot>} */
export const shadowRoots = new WeakMap();
export const shadows = { exist: false };

/**
 * Elements with a pointer listener.
 * @type {WeakSet<Node>}
 */
export const listening = new WeakSet();

/**
 * Canvases that the page draws on, and whether their pixels can be read back.
 * @type {WeakMap<Node, boolean>}
 */
export const canvases = new WeakMap();

/** In a tab that was open before we attached, much happened before the hook could hear of it. */
export const cameLate = document.readyState !== 'loading' && location.href !== 'about:blank';

/** @typedef {{kind: string, delay: number, at: number}} Work */

/** What the watched action has started and not finished, and who to wake when that changes. */
export const caused = {
  /** @type {Map<number, Work>} */
  work: new Map(),
  /** Whether the page watches its own layout, and so may answer a change one frame later. */
  watchesLayout: false,
  /** The same, for a scroll. */
  followsScrolling: cameLate,
  /** @type {(finished: Work) => void} */
  onEnd: () => {},
};

/** Left in the document for hook.js, which runs next and takes it out before any script of the page's. */
const hookChannel = document.appendChild(document.createComment('gantry'));

/** @param {'watch' | 'rest' | 'input'} message */
export function tellHook(message) {
  document.adoptNode(hookChannel).dispatchEvent(new Event(message));
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  shadowRoots.set(root.host, root);
  shadows.exist = true;
}

/** @param {Event} event */
const carried = (event) => /** @type {InputEvent} */ (event).getTargetRanges()[0].startContainer;

hookChannel.addEventListener('root', (event) => adoptRoot(/** @type {ShadowRoot} */ (carried(event))));
hookChannel.addEventListener('listener', (event) => listening.add(carried(event)));
hookChannel.addEventListener('canvas', (event) => canvases.set(carried(event), false));
hookChannel.addEventListener('canvas-2d', (event) => canvases.set(carried(event), true));
hookChannel.addEventListener('observer', () => (caused.watchesLayout = caused.followsScrolling = true));
hookChannel.addEventListener('follower', () => (caused.followsScrolling = true));
hookChannel.addEventListener('begin', (event) => {
  const [id, kind, delay] = /** @type {CustomEvent<string>} */ (event).detail.split(' ');
  caused.work.set(Number(id), { kind, delay: Number(delay), at: performance.now() });
});
hookChannel.addEventListener('end', (event) => {
  const id = /** @type {CustomEvent<number>} */ (event).detail;
  const work = caused.work.get(id);
  caused.work.delete(id);
  if (work) caused.onEnd(work);
});
