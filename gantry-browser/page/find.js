// Searches the whole rendered page by name, role and enclosing text.
import { oncePerTask } from './bridge.js';
import { holds, overlap, parentOf, roomy, viewportBox } from './dom.js';
import { columnName, controlName, nameOf } from './names.js';
import { joinRuns } from './outline.js';
import { Look, entryOf } from './refs.js';
import { CONTROL_ROLES, FIELD_ROLES } from './roles.js';
import { RowReader } from './rows.js';
import { scan } from './scan.js';
import { NearSieve, WordSieve } from './sieve.js';
import { isLargeDocument } from './styles.js';
import { Match, matcher, quote, shorten, tidy } from './text.js';
import { shownValue } from './values.js';
import { refLine } from './view.js';

/** @typedef {import('./scan.js').Seen} Seen */

/**
 * Something that can be asked for.
 * @typedef {object} Candidate
 * @property {Seen} seen
 * @property {string} role
 * @property {string} name
 * @property {string[]} aliases What else a person would call it: its visible text, placeholder or nearby label.
 * @property {number} weight Controls come before containers, and those before plain text.
 */

/** @typedef {{role?: string | null, name?: string | null, within?: string | null}} Asked */
/** @typedef {Candidate & {fit: number, near: number, steps: number}} Hit */

const MOST_HITS = 10;

/**
 * @param {Seen[]} list
 * @returns {string}
 */
const allText = (list) =>
  joinRuns(list)
    .map((seen) => (seen.role === 'text' ? seen.text : allText(seen.children)))
    .join(' ');

/** The whole page, as candidates and as the text inside each element. */
export class Index {
  /**
   * @param {import('./sieve.js').Sieve} [sieve]
   * @param {Parameters<typeof scan>[0]} [view] The only part to cover.
   */
  constructor(sieve, view = null) {
    /** @type {Candidate[]} */
    this.candidates = [];
    /** @type {{element: Element, text: string, unseen?: boolean}[]} */
    this.texts = [];
    /** @type {Map<Element, string[]> | undefined} */
    this.inside = undefined;
    /** The latest plain text, if no control has come since. */
    this.lastWords = '';
    this.reader = new RowReader();
    this.add(scan(view, sieve), undefined);
  }

  /**
   * @param {Seen[]} list
   * @param {Candidate | undefined} owner The control or clickable thing that the list is the content of.
   */
  add(list, owner) {
    let before = '';
    let next = 0;
    for (const seen of joinRuns(list)) {
      const { element, role } = seen;
      const pieces = [];
      while (role === 'text' && list[next]?.role === 'text' && list[next].run === seen.run) pieces.push(list[next++]);
      if (role === 'text') {
        before = tidy(seen.text);
        if (before) this.addText(seen, before, pieces, owner);
        continue;
      }
      next++;
      const isControl = CONTROL_ROLES.has(role);
      const content =
        seen.children.length && (isControl || seen.pressable || role === 'heading') ? tidy(allText(seen.children)) : '';
      const label = isControl ? controlName(element, role) : nameOf(element, false);
      const name = label || (isControl ? '' : content);
      const unlabelled =
        isControl && (!label || element.hasAttribute('placeholder')) && role !== 'button' && role !== 'link';
      const nearby =
        unlabelled &&
        (FIELD_ROLES.has(role) ? before || columnName(element) || this.lastWords : tidy(list[next]?.text) || before);
      const value = FIELD_ROLES.has(role) ? tidy(shownValue(element)) : '';
      const aliases = [FIELD_ROLES.has(role) ? '' : content, tidy(element.getAttribute('placeholder')), nearby || ''];
      const weight = isControl ? 4 : seen.pressable ? 3 : label ? 2 : 1;
      const candidate = { seen, role, name, aliases, weight };
      if (name || isControl || role === 'frame' || role === 'canvas' || seen.scrolls) this.candidates.push(candidate);
      if (value || (label && !content))
        this.texts.push({ element, text: value || label, unseen: role === 'generic' && seen.children.length > 0 });
      const speaksForContent = (isControl && !FIELD_ROLES.has(role)) || role === 'heading';
      this.add(seen.children, speaksForContent ? candidate : undefined);
      before = '';
      if (isControl) this.lastWords = '';
    }
  }

  /**
   * @param {Seen} run
   * @param {string} text
   * @param {Seen[]} pieces
   * @param {Candidate | undefined} owner
   */
  addText(run, text, pieces, owner) {
    this.texts.push({ element: run.element, text });
    this.lastWords = text;
    if (owner) return void owner.aliases.push(text);
    this.candidates.push({ seen: run, role: 'text', name: text, aliases: [], weight: 1 });
    for (const piece of pieces) {
      const name = tidy(piece.text);
      if (name && piece.element !== run.element)
        this.candidates.push({ seen: piece, role: 'text', name, aliases: [], weight: 0 });
    }
  }

  /**
   * The visible texts inside an element, in order.
   * @param {Element} element
   */
  textsIn(element) {
    if (!this.inside) {
      this.inside = new Map();
      for (const { element: holder, text } of this.texts) {
        for (let at = /** @type {Element | null} */ (holder); at; at = parentOf(at)) {
          if (!this.inside.get(at)?.push(text)) this.inside.set(at, [text]);
        }
      }
    }
    return this.inside.get(element) ?? [];
  }

  /**
   * The texts around `element`, from the nearest enclosure outwards.
   * @param {Element} element
   * @returns {Generator<{holder: Element, texts: string[]}>}
   */
  *enclosures(element) {
    const flat = this.reader.runs.of(element);
    if (flat) {
      const own = new Set(this.textsIn(/** @type {Element} */ (flat.own[0].parentElement)));
      const texts = flat.own.flatMap((node) => (node instanceof Element ? this.textsIn(node) : tidy(node.textContent)));
      yield { holder: element, texts: texts.filter((text) => own.has(text)) };
    }
    for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at))
      yield { holder: at, texts: this.textsOfWhole(at) };
  }

  /** @param {Element} element Perhaps one piece of a row. */
  textsOfWhole(element) {
    const parts = this.reader.pieces.of(element);
    return parts.length > 1 ? parts.flatMap((part) => this.textsIn(part)) : this.textsIn(element);
  }

  /**
   * Keeps the hits that `within` singles out. A hit is judged by what it does not share with its
   * rivals first, and by wider and wider shared enclosures only if that decides nothing.
   * @param {Hit[]} hits
   * @param {string} within
   */
  narrow(hits, within) {
    const match = matcher(within);
    /** @type {Map<Element, number>} */
    const rivals = new Map();
    const best = Math.max(...new Set(hits.map((hit) => hit.fit)));
    for (const { seen, fit } of hits) {
      if (fit < Math.min(best, Match.loosely)) continue;
      for (let at = parentOf(seen.element); at; at = parentOf(at)) rivals.set(at, (rivals.get(at) ?? 0) + 1);
    }
    /** @type {Map<string[], number>} */
    const judged = new Map();
    /** @param {string[]} texts */
    const nearness = (texts) => {
      if (!judged.has(texts))
        judged.set(
          texts,
          texts.reduce((most, text) => Math.max(most, match(text)), match(texts.join(' '))),
        );
      return judged.get(texts) ?? Match.none;
    };
    for (const hit of hits) {
      let shared = 0;
      for (const { holder, texts } of this.enclosures(hit.seen.element)) {
        const count = (rivals.get(holder) ?? 0) - (hit.fit < Math.min(best, Match.loosely) ? 0 : 1);
        if (hit.near && count > shared) break;
        shared = Math.max(shared, count);
        // Text that only the whole list holds belongs to some other row.
        if (shared && shared + 1 === rivals.get(document.documentElement) && !this.heads(holder, match, hit)) break;
        const near = nearness(texts);
        if (near > hit.near) Object.assign(hit, { near, steps: shared });
      }
    }
    const inside = hits.filter((hit) => hit.near > Match.fragment && !this.inOtherRow(hit, match));
    return inside;
  }

  /**
   * Whether the wanted text is what opens `holder`, as a title does.
   * @param {Element} holder
   * @param {(text: string) => number} match
   * @param {Hit} hit
   */
  heads(holder, match, hit) {
    const texts = this.textsIn(holder);
    return (
      match(nameOf(holder, false)) > 0 || (match(texts[0] ?? '') > 0 && hit.seen.element.closest('tr, li') === null)
    );
  }

  /**
   * Whether the wanted text stands only in rows beside the hit's own.
   * @param {Hit} hit
   * @param {(text: string) => number} match
   */
  inOtherRow(hit, match) {
    const row = this.reader.rowOf(hit.seen.element, parentOf(hit.seen.element));
    if (this.reader.runOf(hit.seen.element, row)) return false;
    const list = row && parentOf(row);
    if (!row || !list || match(this.textsOfWhole(row).join(' ')) > Match.fragment) return false;
    const siblings = [...list.children].filter((child) => child !== row && child.localName === row.localName);
    return siblings.some((sibling) => match(this.textsIn(sibling).join(' ')) > Match.fragment);
  }

  /**
   * @param {Asked} asked
   * @returns {Hit[]} Best first.
   */
  search({ role, name, within }) {
    const match = matcher(name ?? '');
    /** @type {Hit[]} */
    let hits = [];
    for (const candidate of this.candidates) {
      if (role && candidate.role !== role) continue;
      const byAlias = Math.min(Math.max(...candidate.aliases.slice(0, 50).map(match), 0), Match.loosely + 0.5);
      const fit = name ? Math.max(match(candidate.name), byAlias) : Match.exactly;
      if (fit) hits.push({ ...candidate, fit, near: 0, steps: 0 });
    }
    // A label, or the text of something clickable, gives way to the thing itself.
    const acting = hits.filter((hit) => hit.weight > 2 && hit.fit >= Match.loosely).slice(0, 200);
    /** @param {Hit} text */
    const standsFor = (text) =>
      acting.some(
        ({ seen }) =>
          holds(seen.element, text.seen.element) || text.seen.element.closest('label')?.control === seen.element,
      );
    hits = hits.filter((hit) => hit.role !== 'text' || !standsFor(hit));
    if (within) hits = this.narrow(hits, within);
    const ranked = hits.map((hit) => ({ hit, rank: rankOf(hit) }));
    ranked.sort((a, b) => b.rank.reduce((order, value, i) => order || value - a.rank[i], 0));
    const seen = new Set();
    return ranked.map(({ hit }) => hit).filter((hit) => !seen.has(hit.seen.element) && seen.add(hit.seen.element));
  }

  /**
   * The visible texts of the hit's row, nearest first, apart from its own.
   * @param {Hit | Candidate} hit
   */
  *context(hit) {
    const said = new Set([hit.name, ...hit.aliases]);
    for (const { texts } of this.enclosures(hit.seen.element)) {
      const fresh = texts.slice(0, 12).filter((text) => !said.has(text));
      if (fresh.length) yield fresh;
    }
  }

  /** The frames in the page, for the driver to search too. */
  frames(/** @type {Look} */ look) {
    const frames = this.candidates.filter(({ role }) => role === 'frame');
    // `within` may name a frame by its title, or by the text of the row that it is in.
    return frames.map(({ seen, name }) => {
      const row = this.reader.rowOf(seen.element, parentOf(seen.element));
      return {
        owner: look.ref(seen.element, 'frame', name),
        name: [name, ...(row ? this.textsIn(row) : [])].join('\n'),
      };
    });
  }
}

/**
 * The keys that order hits, most important first. The driver merges frames by them.
 * @param {Hit} hit
 */
const rankOf = (hit) => [
  Math.min(hit.fit, Match.loosely),
  -hit.steps,
  hit.near,
  hit.weight,
  hit.fit,
  hit.seen.covered ? 0 : 1,
  roomy(overlap(hit.seen.box, viewportBox())) ? 1 : 0,
  hit.fit < Match.loosely ? -hit.name.length : 0,
];

const wholeIndex = oncePerTask(() => new Index());

/**
 * @param {Asked} asked
 * @param {boolean} exact Only what fits exactly, as a flow needs.
 */
function searchPage(asked, exact) {
  // A name can come from outside an element's text, so only a control that fits ends the quick search.
  const sieve = asked.name && isLargeDocument() ? new WordSieve(asked.name, asked.within, exact) : undefined;
  let index = sieve ? new Index(sieve) : wholeIndex();
  let hits = index.search(asked);
  // Rows were skipped for lacking `within`, which is right only if it names a row, and not the whole list.
  const row = hits[0]?.seen.element.closest('tr, li');
  const byRow = !exact || !asked.within || (row && matcher(asked.within)(index.textsIn(row).join(' ')) >= Match.words);
  if (sieve && !(hits[0]?.fit >= Match.loosely && hits[0].weight > 2 && byRow)) {
    index = wholeIndex();
    hits = index.search(asked);
  }
  if (exact) hits = hits.filter((hit) => hit.fit >= Match.loosely && (!asked.within || hit.near >= Match.words));
  return { index, hits };
}

/**
 * @param {Asked} asked
 * @param {boolean} exact
 */
export function find(asked, exact) {
  const { index, hits } = searchPage(asked, exact);
  const look = new Look();
  const found = hits.slice(0, MOST_HITS).map((hit) => {
    const at =
      hit.name.length > 160 ? Math.max(0, hit.name.toLowerCase().indexOf(tidy(asked.name).toLowerCase()) - 40) : 0;
    const excerpt = at && hit.role === 'text' ? `…${hit.name.slice(hit.name.lastIndexOf(' ', at) + 1)}` : hit.name;
    const { id, line } = refLine(look, hit.seen, hit.role, hit.role === 'text' ? shorten(excerpt, 160) : hit.name);
    const repeated = hits.some((other) => other !== hit && other.name === hit.name) || asked.within;
    const contexts = repeated ? [...index.context(hit)] : [];
    const around = contexts.find((texts) => /[\p{L}\p{N}]/u.test(texts.slice(0, 3).join(''))) ?? contexts[0];
    return {
      id,
      line: around ? `${line} in ${quote(shorten(around.slice(0, 3).join(' '), 80))}` : line,
      rank: rankOf(hit),
    };
  });
  return { found, total: hits.length, frames: index.frames(look) };
}

/**
 * The role, name and enclosing text by which an exact search finds only this element.
 * @param {number} id
 */
export function describe(id) {
  const { element } = entryOf(id);
  const index = isLargeDocument() ? new Index(new NearSieve(element)) : wholeIndex();
  const self = index.candidates.find(({ seen }) => seen.element === element);
  if (!self) return null;
  const target = { role: self.role, name: self.name || self.aliases.find(Boolean) || null };
  /** @param {string | null} within */
  const singlesOut = (within) => {
    const [first, second] = searchPage({ ...target, within }, true).hits;
    const tied = second && rankOf(second).slice(0, 6).join() === rankOf(first).slice(0, 6).join();
    return first?.seen.element === element && !tied;
  };
  // A button in a row keeps its row, even while it is the only one.
  const inRow = self.role === 'button' && element.closest('tr, [role=row]') !== null;
  if (!inRow && singlesOut(null)) return target;
  for (const texts of [...index.context(self)].slice(0, 4)) {
    const worded = texts.filter((text) => /\p{L}|\d{3}/u.test(text) && text.length <= 120);
    const within = [...worded, worded.slice(0, 2).join(' ')].find((text) => text && singlesOut(text));
    if (within) return { ...target, within };
  }
  return singlesOut(null) ? target : null;
}
