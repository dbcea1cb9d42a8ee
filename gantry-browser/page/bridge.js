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

/** @type {Map<string, Set<WeakRef<ShadowRoot>>>} */
const rootsByTag = new Map();
/** @type {FinalizationRegistry<[string, WeakRef<ShadowRoot>]>} */
const goneRoots = new FinalizationRegistry(([tag, root]) => rootsByTag.get(tag)?.delete(root));

/**
 * The shadow roots of components that the page has few of. There can be thousands of an icon, but not of a dialog.
 * @param {number} most
 */
export const rareRoots = (most) =>
  [...rootsByTag.values()].flatMap((roots) =>
    roots.size > most ? [] : [...roots].flatMap((root) => root.deref() ?? []),
  );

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
export const missed = { start: false, listeners: false };

/** @typedef {{kind: string, delay: number, at: number}} Work */

/** What the watched action has started and not finished, and who to wake when that changes. */
export const caused = {
  /** @type {Map<number, Work>} */
  work: new Map(),
  /** Whether the page watches its own layout, and so may answer a change one frame later. */
  watchesLayout: false,
  /** The same, for a scroll. */
  followsScrolling: false,
  /** The status of a request that was answered with an error. */
  status: 0,
  printing: false,
  /** @type {(finished: Work) => void} */
  onEnd: () => {},
};

const hookChannel = document.createComment('');
/** Left for hook.js, which runs next and takes it before any script of the page's. It points at what it tells of. */
const hookPointer = new Range();
hookPointer.selectNodeContents(hookChannel);
CSS.highlights.set('gantry', new Highlight(hookPointer));

/** @param {'watch' | 'rest' | 'input'} message */
export function tellHook(message) {
  document.adoptNode(hookChannel).dispatchEvent(new Event(message));
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  shadowRoots.set(root.host, root);
  shadows.exist = true;
  const [tag, weak] = [root.host.localName, new WeakRef(root)];
  rootsByTag.set(tag, (rootsByTag.get(tag) ?? new Set()).add(weak));
  goneRoots.register(root, [tag, weak]);
}

const carried = () => hookPointer.startContainer;

hookChannel.addEventListener('late', () => (missed.start = missed.listeners = caused.followsScrolling = true));
hookChannel.addEventListener('root', () => adoptRoot(/** @type {ShadowRoot} */ (carried())));
hookChannel.addEventListener('listener', () => listening.add(carried()));
hookChannel.addEventListener('canvas', () => canvases.set(carried(), false));
hookChannel.addEventListener('canvas-2d', () => canvases.set(carried(), true));
hookChannel.addEventListener('observer', () => (caused.watchesLayout = caused.followsScrolling = true));
hookChannel.addEventListener('follower', () => (caused.followsScrolling = true));
hookChannel.addEventListener('print', () => (caused.printing = true));
hookChannel.addEventListener('failed', (event) => (caused.status = Number(/** @type {CustomEvent} */ (event).detail)));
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
