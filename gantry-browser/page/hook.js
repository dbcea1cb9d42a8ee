// The only script that shares a world with the page. It tells the isolated world what that world
// cannot see: closed shadow roots, pointer listeners, canvases in use, and the timers and requests
// that an action starts. The page can lie to it, so it informs waiting and listing, and never a guard.
(() => {
  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, Element, Proxy, Response } = window;
  const then = Promise.prototype.then;
  const adopt = Document.prototype.adoptNode;
  const point = Range.prototype.selectNodeContents;

  // A range that bridge.js has just left here, in a node that is in no tree. The page can reach neither.
  const [pointer] = CSS.highlights.get('gantry') ?? [];
  if (!pointer) return;
  CSS.highlights.delete('gantry');
  const channel = pointer.startContainer;

  /** @param {Event} event */
  function tell(event) {
    // A popup's first document takes over this window from a blank one, whose nodes then go deaf.
    if (channel.ownerDocument !== document) apply(adopt, document, [channel]);
    apply(dispatch, channel, [event]);
  }

  /**
   * No field of an event takes a node out of a shadow tree, so the range that both worlds hold points at it.
   * @param {string} type
   * @param {Node} node
   */
  function tellOf(type, node) {
    apply(point, pointer, [node]);
    tell(new CustomEvent(type));
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(original: Function, self: any, args: any[]) => unknown} call
   */
  function wrap(owner, name, call) {
    owner[name] = new Proxy(owner[name], { apply: call });
  }

  if (document.documentElement && location.href !== 'about:blank') tell(new CustomEvent('late'));

  wrap(Element.prototype, 'attachShadow', (original, self, args) => {
    const root = apply(original, self, args);
    tellOf('root', root);
    return root;
  });

  /** @type {Record<string, boolean>} */
  const presses = { click: true, dblclick: true, mousedown: true, mouseup: true, pointerdown: true, pointerup: true };
  /** @type {Record<string, boolean>} */
  const moves = { scroll: true, scrollend: true, hashchange: true, popstate: true };
  wrap(EventTarget.prototype, 'addEventListener', (original, self, args) => {
    if (presses[args[0]] === true && self instanceof Element) tellOf('listener', self);
    if (moves[args[0]] === true) tell(new CustomEvent('follower'));
    return apply(original, self, args);
  });
  for (const owner of [HTMLElement.prototype, SVGElement.prototype]) {
    for (const type of Object.keys(presses)) {
      const property = getOwnPropertyDescriptor(owner, `on${type}`);
      if (!property?.set) continue;
      wrap(property, 'set', (original, self, args) => {
        apply(original, self, args);
        if (args[0]) tellOf('listener', self);
      });
      defineProperty(owner, `on${type}`, property);
    }
  }

  /** @type {Parameters<typeof wrap>[2]} */
  function drawnOn(original, self, args) {
    const context = apply(original, self, args);
    if (context) tellOf(args[0] === '2d' ? 'canvas-2d' : 'canvas', self);
    return context;
  }
  wrap(HTMLCanvasElement.prototype, 'getContext', drawnOn);
  wrap(HTMLCanvasElement.prototype, 'transferControlToOffscreen', drawnOn);

  // A print preview takes all input until a person closes it.
  wrap(window, 'print', (original, self, args) =>
    navigator.webdriver ? tell(new CustomEvent('print')) : apply(original, self, args),
  );

  // These report once a frame, so on a page that uses them a change can have a sequel one frame later.
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(observer.prototype, 'observe', (original, self, args) => {
      tell(new CustomEvent('observer'));
      return apply(original, self, args);
    });
  }

  // Work is numbered as it starts. While an action is watched, all new work counts as caused by
  // it, except what starts from a callback of older work: that was already going on.
  let watching = true;
  let loading = true;
  let background = false;
  let lastWork = 0;
  let firstCaused = 1;
  const { port1: taskEnd, port2: taskEndSignal } = new MessageChannel();
  const signalTaskEnd = taskEndSignal.postMessage.bind(taskEndSignal);
  taskEnd.onmessage = () => (background = false);
  channel.addEventListener('input', () => (background = false));
  channel.addEventListener('rest', () => (watching = loading = false));
  channel.addEventListener('watch', () => {
    watching = true;
    loading = background = false;
    firstCaused = lastWork + 1;
  });

  /**
   * @param {string} kind
   * @returns {number} The work's number, or 0 if no action caused it.
   */
  function begin(kind, delay = 0) {
    if (!watching || background || (loading && kind === 'interval')) return 0;
    tell(new CustomEvent('begin', { detail: `${++lastWork} ${kind} ${delay}` }));
    return lastWork;
  }

  /**
   * Marks the current task, with its promise continuations, as belonging to `work`.
   * @param {number} work
   */
  function enter(work) {
    if (!watching) return;
    background = work < firstCaused;
    if (background) signalTaskEnd(0);
  }

  /** @param {number} work */
  function end(work) {
    if (watching && work >= firstCaused) tell(new CustomEvent('end', { detail: work }));
  }

  /** @type {Record<string, number>} */
  const scheduled = Object.create(null);
  for (const [start, cancel, kind, pool] of [
    ['setTimeout', 'clearTimeout', 'timer', 't'],
    ['setInterval', 'clearInterval', 'interval', 't'],
    ['requestAnimationFrame', 'cancelAnimationFrame', 'frame', 'f'],
  ]) {
    /** @param {unknown} handle */
    const finish = (handle) => {
      const key = pool + handle;
      if (!scheduled[key]) return;
      end(scheduled[key]);
      delete scheduled[key];
    };
    wrap(window, start, (original, self, args) => {
      const callback = args[0];
      if (typeof callback !== 'function') return apply(original, self, args);
      const work = begin(kind, +args[1] || 0);
      args[0] = /** @this {unknown} @param {unknown[]} given */ function (...given) {
        enter(work);
        if (kind !== 'interval') finish(handle);
        return apply(callback, this, given);
      };
      const handle = apply(original, self, args);
      if (work) scheduled[pool + handle] = work;
      return handle;
    });
    wrap(window, cancel, (original, self, args) => {
      finish(args[0]);
      return apply(original, self, args);
    });
  }

  /**
   * @param {number} status
   * @param {number} work
   */
  function answeredWith(status, work) {
    if (status >= 400 && watching && !loading && work >= firstCaused)
      tell(new CustomEvent('failed', { detail: status }));
  }

  /** @type {Parameters<typeof wrap>[2]} */
  function awaited(original, self, args) {
    const promise = apply(original, self, args);
    const work = begin(args[1]?.keepalive ? 'reply' : 'request');
    const done = () => {
      enter(work);
      end(work);
    };
    return apply(then, promise, [
      (/** @type {unknown} */ value) => {
        if (value instanceof Response && !args[1]?.keepalive) answeredWith(value.status, work);
        done();
        return value;
      },
      (/** @type {unknown} */ error) => {
        done();
        throw error;
      },
    ]);
  }
  wrap(window, 'fetch', awaited);
  wrap(ReadableStreamDefaultReader.prototype, 'read', awaited);
  for (const body of ['arrayBuffer', 'blob', 'json', 'text']) wrap(Response.prototype, body, awaited);

  wrap(XMLHttpRequest.prototype, 'send', (original, self, args) => {
    const work = begin('request');
    const resume = () => enter(work);
    apply(listen, self, ['readystatechange', resume, true]);
    const finish = () => {
      self.removeEventListener('readystatechange', resume, true);
      answeredWith(self.status, work);
      end(work);
    };
    apply(listen, self, ['loadend', finish, { once: true }]);
    return apply(original, self, args);
  });

  /** @type {Parameters<typeof wrap>[2]} */
  function answered(original, self, args) {
    const work = begin('reply');
    if (work) apply(listen, self, ['message', () => end(work), { once: true }]);
    return apply(original, self, args);
  }
  wrap(WebSocket.prototype, 'send', answered);
  wrap(Worker.prototype, 'postMessage', answered);

  // Frameworks render in slices, and start each with a message to themselves.
  /** @type {WeakMap<MessagePort, number>} */
  const posted = new WeakMap();
  window.MessageChannel = new Proxy(MessageChannel, {
    construct(original, args, kind) {
      const made = construct(original, args, kind);
      const { port1, port2 } = made;
      for (const [from, to] of [
        [port1, port2],
        [port2, port1],
      ]) {
        const deliver = () => {
          // A port that was handed to a worker posts out of our sight.
          const work = posted.get(from);
          if (work === undefined) return;
          enter(work);
          end(work);
        };
        apply(listen, to, ['message', deliver]);
      }
      return made;
    },
  });
  wrap(MessagePort.prototype, 'postMessage', (original, self, args) => {
    end(posted.get(self) ?? 0);
    posted.set(self, begin('task'));
    return apply(original, self, args);
  });
})();
