// Notes each distinct question that a view asks Chromium. `askAgain` then asks them, or only those for
// boxes and styles, with none of Gantry's code in between, and gives the text that the view had.
(async () => {
  /** @type {Map<string, () => unknown>} */
  const questions = new Map();
  /** @type {typeof questions} */
  const ofLooks = new Map();
  const numbers = new Map();
  let noting = false;

  /**
   * @param {unknown[]} parts What makes two questions the same.
   * @param {() => unknown} ask
   */
  function noted(parts, ask) {
    for (const part of parts) if (!numbers.has(part)) numbers.set(part, numbers.size);
    const key = parts.map((part) => numbers.get(part)).join();
    if (noting) questions.set(key, ask);
    const [asked] = parts;
    if (noting && (typeof asked !== 'function' || asked.name === 'getBoundingClientRect')) ofLooks.set(key, ask);
    return ask();
  }

  /** @type {[object, string, PropertyDescriptor][]} */
  const originals = [];
  /**
   * @param {object} owner
   * @param {string} name
   * @param {(original: Function, self: any, args: any[]) => unknown} apply
   */
  function replace(owner, name, apply) {
    const original = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
    const kind = original.get ? 'get' : 'value';
    if (name === 'constructor' || typeof original[kind] !== 'function') return;
    originals.push([owner, name, original]);
    Object.defineProperty(owner, name, { ...original, [kind]: new Proxy(original[kind], { apply }) });
  }

  const { view } = await import(`${location.origin}/page/view.js`);
  for (const { prototype } of [Node, CharacterData, Element, HTMLElement, Document, DOMRect]) {
    for (const name of Object.getOwnPropertyNames(prototype))
      replace(prototype, name, (original, self, args) =>
        noted([original, self, ...args], original.bind(self, ...args)),
      );
  }
  replace(Range.prototype, 'getBoundingClientRect', (original, range) =>
    noted([original, range.startContainer, range.startOffset], original.bind(range.cloneRange())),
  );
  replace(window, 'getComputedStyle', (original, _, [element, pseudo]) => {
    const style = original(element, pseudo);
    /** @param {string} name */
    const read = (name) => noted([element, pseudo, name], () => style[name]);
    return new Proxy(style, { get: (_, name) => (name === 'getPropertyValue' ? read : read(String(name))) });
  });

  // The first view also does what is needed only once in a document.
  view(null, false);
  await Promise.resolve();
  noting = true;
  const text = view(null, false).lines.join('\n');
  for (const original of originals) Object.defineProperty(...original);

  const sets = [questions, ofLooks].map((set) => [...set.values()]);
  /** @param {number} set */
  function askAgain(set) {
    const asks = sets[set];
    for (let i = 0; i < asks.length; i++) asks[i]();
    return text;
  }
  Object.assign(globalThis, { askAgain });
  return sets[0].length;
})();
