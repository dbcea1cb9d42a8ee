// Refs, and what the model saw when it was given each one.
import { checkedState } from './values.js';
import { listening } from './bridge.js';
import { parentOf, queryDeep } from './dom.js';
import { Ticks, captionDrift, isRecycled, nameDrift, ownEdits, rowDrift, sameTexts } from './drift.js';
import { controlName, nameOf } from './names.js';
import { CONTROL_ROLES, FIELD_ROLES, roleOf } from './roles.js';
import { RowReader, changedHands, holdersOf } from './rows.js';
import { Refusal, quote, shorten } from './text.js';

/**
 * @typedef {object} Sight
 * @property {string} role
 * @property {string} name For plain content, its first text. Compared, and never shown.
 * @property {import('./rows.js').Surroundings} around
 * @property {string} [wording] What a control shows, where a label hides that from its name.
 * @property {string | null} [checked]
 * @property {string} address Where a plain link leads.
 */

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {Element} element
 * @property {string} label How it was shown: `button "Delete"`.
 * @property {string} path The tags from the root down to it.
 * @property {Element[]} [holders] Its ancestors when it was seen, short of its row.
 * @property {Sight} sight
 * @property {Ticks} ticks
 * @property {import('./dom.js').Box} [pictured] Where it was in the last screenshot.
 * @property {number} firstLook
 * @property {number} lastLook
 * @property {boolean} worked Our own action was on it since it was last shown.
 * @property {string} retired Why its element went on under a new ref, if it did.
 */

/** Long enough to see a clock's next second. */
const TICK_PATIENCE = 1200;
const RERENDER_PATIENCE = 300;
const MOST_DEAD_ENTRIES = 2000;
const IN_ANOTHER_ROW = 'is now in a different row from the one you saw';
export const NOTHING_AROUND = { row: null, texts: [], peers: [], captions: [] };

/** The driver hands out numbers, so that they are unique across frames and pages. */
export const numbering = { next: 0 };

/**
 * @param {number} next The first free number.
 * @param {number} heard The end of the numbers that the driver knows this document to have used. Any
 *   beyond it went out in a reply that was lost, and may have been given to another frame since.
 */
export function renumber(next, heard) {
  for (const entry of newest >= heard ? entries.values() : []) if (entry.id >= heard) forget(entry);
  newest = Math.min(newest, heard - 1);
  numbering.next = next;
}

/** @param {Entry} entry */
function forget(entry) {
  entries.delete(entry.id);
  entry.retired = 'is gone from the page';
  if (entryOfElement.get(entry.element) === entry) entryOfElement.delete(entry.element);
}

/** @type {Map<number, Entry>} */
export const entries = new Map();
/** @type {WeakMap<Element, Entry>} */
const entryOfElement = new WeakMap();
/**
 * Entries by all that was seen of them, to keep refs through a re-render. Null where two look alike.
 * @type {Map<string, Entry | null>}
 */
let lastSignatures = new Map();
let looks = 0;
let newest = -1;
let sweepAt = MOST_DEAD_ENTRIES;

/**
 * @param {Element} element
 * @param {RowReader} reader
 * @param {boolean} [byAddress] A plain link may be known by where it leads, which saves reading what is around it.
 * @param {string} [knownName]
 * @returns {Sight}
 */
export function sightOf(element, reader, byAddress, knownName) {
  const role = roleOf(element);
  const address = (onlyLeads(element) && element.getAttribute('href')) || '';
  if (CONTROL_ROLES.has(role)) {
    const around = byAddress && address ? NOTHING_AROUND : reader.read(element, false);
    const labelled =
      !FIELD_ROLES.has(role) && (element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby'));
    const wording = labelled
      ? reader
          .texts(element)
          .join(' ')
          .replace(/[^\p{L}]/gu, '')
      : '';
    const checked = role === 'radio' ? null : checkedState(element);
    return { role, name: knownName ?? controlName(element, role), around, address, wording, checked };
  }
  const texts = reader.texts(element);
  const name =
    role === 'frame'
      ? ''
      : nameOf(element, false) ||
        (texts.length <= 6 && element.scrollHeight <= element.clientHeight + 2 ? texts[0] : '');
  return { role, name: name ?? '', around: reader.read(element, true), address };
}

/** @param {Element} element */
function pathOf(element) {
  let path = '';
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) path += ` ${at.localName}`;
  return path;
}

/** @param {Sight} sight */
const signatureOf = ({ role, name, around, address }) =>
  [role, name, address, ...around.texts, ...around.captions].join('\n');

/**
 * Whether all that `element` does is lead to an address, so that the address says what it is.
 * @param {Element} element
 */
const onlyLeads = (element) =>
  element.localName === 'a' &&
  /^(?!#.?$|javascript:)./.test(element.getAttribute('href') ?? '') &&
  !listening.has(element) &&
  !element.closest('tr, [role=row], dialog, [role=dialog], [onclick]');

/** @type {(role: string, name: string) => string} */
const readsAs = (role, name) => `now reads ${role} ${quote(shorten(name, 60))}`;

/**
 * An entry that matches no element until its sight is noted.
 * @param {Element} element
 * @returns {Entry}
 */
const newEntry = (element) => ({
  id: (newest = numbering.next++),
  element,
  label: '',
  path: '',
  sight: { role: 'unseen', name: '', around: NOTHING_AROUND, address: '' },
  ticks: new Ticks(),
  firstLook: looks,
  lastLook: 0,
  worked: false,
  retired: '',
});

/** One showing of the page to the model. */
export class Look {
  /** @param {boolean} [unhurried] Leaves to `finish` what no ref's number depends on. */
  constructor(unhurried = false) {
    this.number = ++looks;
    this.reader = new RowReader();
    /**
     * The names that only one link in the view has.
     * @type {Set<string>}
     */
    this.loneLinks = new Set();
    /** @type {typeof lastSignatures} */
    this.signatures = new Map();
    /** @type {(() => void)[] | undefined} */
    this.later = unhurried ? [] : undefined;
    /** @type {Set<string> | undefined} */
    this.departed = undefined;
  }

  /**
   * Gives `element` its ref, and notes what the model is about to see of it.
   * @param {Element} element
   * @param {string} role As shown.
   * @param {string} name As shown.
   * @param {boolean} [isOwnName] Whether `name` is the control's whole accessible name.
   */
  ref(element, role, name, isOwnName = false) {
    const known = entryOfElement.get(element);
    if (known?.lastLook === this.number) return known.id;
    const byAddress = this.loneLinks.has(name) && (!known || known.sight.around === NOTHING_AROUND);
    /** @type {Sight | undefined} */
    let sight;
    const see = () => (sight ??= sightOf(element, this.reader, byAddress, isOwnName ? name : undefined));
    if (known) known.retired ||= this.reasonToRetire(known, isOwnName ? name : known.sight.name, see);
    const entry = (known ? !known.retired && known : this.predecessor(element, see)) || newEntry(element);
    entry.worked = false;
    entry.element = element;
    entry.lastLook = this.number;
    entries.set(entry.id, entry);
    entryOfElement.set(element, entry);
    const note = () => {
      entry.sight = see();
      entry.label = name ? `${role} ${quote(shorten(name, 60))}` : role;
      entry.holders = entry.sight.address ? undefined : holdersOf(element, entry.sight.around);
      entry.path ||= pathOf(element);
      entry.ticks.rest();
      const signature = signatureOf(entry.sight);
      this.signatures.set(signature, this.signatures.has(signature) ? null : entry);
    };
    if (this.later) this.later.push(note);
    else note();
    return entry.id;
  }

  /**
   * A call may have been decided on before this look, so a ref must not come to mean something else.
   * @param {Entry} entry
   * @param {string} name
   * @param {() => Sight} see
   */
  reasonToRetire({ sight, element, holders, worked }, name, see) {
    const recaptioned = () => captionDrift(sight.around, see().around, new Ticks()) !== 'same';
    // "Play" that a click has turned into "Pause" is the same button. The "Pay" of a wizard's next step is not.
    if (name !== sight.name && nameDrift(sight.name, name, new Ticks()) === 'other' && (!worked || recaptioned()))
      return readsAs(sight.role, name);
    const { row, texts, group } = sight.around;
    const untouched = !texts.length || (row?.contains(element) && sameTexts(texts, this.reader.texts(row)));
    const recycled = !untouched && isRecycled(sight.around, see().around);
    const regrouped = group && !this.reader.texts(group.element).includes(group.title) && recaptioned();
    return recycled || regrouped || changedHands(holders, element) ? IN_ANOTHER_ROW : '';
  }

  /**
   * The entry of an element that has been redrawn as `element`.
   * @param {Element} element
   * @param {() => Sight} see
   */
  predecessor(element, see) {
    const hasLeft = (/** @type {Entry} */ entry) => !entry.element.isConnected && !entry.retired;
    this.departed ??= new Set(
      [...lastSignatures.values()].flatMap((entry) => (entry && hasLeft(entry) ? entry.path : [])),
    );
    const path = this.departed.size ? pathOf(element) : '';
    const before = this.departed.has(path) ? lastSignatures.get(signatureOf(see())) : undefined;
    return before && hasLeft(before) && before.path === path && !changedHands(before.holders, element)
      ? before
      : undefined;
  }

  /** Ends a look at the whole view. It must come before the page runs again. */
  finish() {
    for (const note of this.later ?? []) note();
    lastSignatures = this.signatures;
    ownEdits.length = 0;
    if (entries.size < sweepAt) return;
    const dead = [...entries.values()].filter((entry) => entry.retired || !entry.element.isConnected);
    dead.slice(0, -MOST_DEAD_ENTRIES / 2).forEach(forget);
    sweepAt = entries.size + MOST_DEAD_ENTRIES;
  }
}

/** @param {number} id */
export function entryOf(id) {
  const entry = entries.get(id);
  if (!entry) throw new Refusal(`e${id} is gone from the page. Observe again.`);
  return entry;
}

/**
 * The ref of a control that an action has come upon.
 * @param {Element} control
 */
export function refOf(control) {
  const role = roleOf(control);
  return new Look().ref(control, role || 'clickable', controlName(control, role), true);
}

/** @param {Entry} entry */
export const titleOf = (entry) => `e${entry.id} ${entry.label}`;

/**
 * Names any element for a message, with a ref if it can be acted on.
 * @param {Element} element
 */
export function mention(element) {
  const role = roleOf(element);
  const known = entryOfElement.get(element);
  if (!CONTROL_ROLES.has(role)) return known ? titleOf(known) : role || 'another element';
  const name = controlName(element, role);
  return `e${known?.id ?? refOf(element)} ${role}${name ? ` ${quote(shorten(name, 60))}` : ''}`;
}

/**
 * Why `element` is not what the model saw as `entry`, if it is not.
 * @param {Entry} entry
 * @param {Element} element
 * @param {RowReader} reader
 */
function mismatch(entry, element, reader) {
  const was = entry.sight;
  const now = sightOf(element, reader, was.around === NOTHING_AROUND);
  const renamed = () => (CONTROL_ROLES.has(now.role) ? readsAs(now.role, now.name) : 'now shows other text');
  const byName = CONTROL_ROLES.has(was.role)
    ? nameDrift(was.name, now.name, entry.ticks)
    : was.name
      ? entry.ticks.judge('text', was.name, now.name)
      : 'same';
  /** @type {[import('./drift.js').Drift, () => string][]} */
  const checks = [
    [was.role === now.role ? byName : 'other', renamed],
    [!was.address || was.address === element.getAttribute('href') ? 'same' : 'other', () => 'now leads somewhere else'],
    [was.wording === now.wording ? 'same' : 'other', () => 'now shows other text'],
    [
      was.checked === now.checked ? 'same' : 'other',
      () => `has since been ${now.checked === 'true' ? 'checked' : 'unchecked'}`,
    ],
    [changedHands(entry.holders, element) ? 'other' : 'same', () => 'has moved to another item since you saw it'],
    [rowDrift(was.around, now.around, entry.ticks), () => IN_ANOTHER_ROW],
    [
      captionDrift(was.around, now.around, entry.ticks),
      () => 'is now under a different heading or message from the one you saw',
    ],
  ];
  const failed = checks.find(([drift]) => drift === 'other') ?? checks.find(([drift]) => drift === 'unsure');
  return (
    failed &&
    new Refusal(
      `${titleOf(entry)} ${failed[1]()}. Nothing was done. Observe again.`,
      failed[0] === 'unsure' ? TICK_PATIENCE : 0,
    )
  );
}

/**
 * The one new element that looks exactly as the entry's did.
 * @param {Entry} entry
 */
function successorOf(entry) {
  const reader = new RowReader();
  const { texts, peers } = entry.sight.around;
  const hadDouble = peers.some((peer) => sameTexts(peer, texts));
  const candidates = queryDeep(CSS.escape(entry.element.localName)).filter((element) => {
    const known = entryOfElement.get(element);
    if (known && known.firstLook <= entry.lastLook) return false;
    return pathOf(element) === entry.path && element.checkVisibility();
  });
  // Each candidate gets its own memory of ticks, or look-alike rows would pass for one ticking row.
  const verdicts = candidates.map((element) => ({
    element,
    refusal: mismatch({ ...entry, ticks: new Ticks() }, element, reader),
  }));
  const same = verdicts.filter(({ refusal }) => !refusal);
  const near = same.length ? same : verdicts.filter(({ refusal }) => refusal?.patience);
  if (near.length === 1 && !hadDouble) return near[0].element;
  const cause = near.length ? 'was redrawn, and cannot be told from its look-alikes' : 'is gone from the page';
  throw new Refusal(`${titleOf(entry)} ${cause}. Nothing was done. Observe again.`, RERENDER_PATIENCE);
}

/**
 * The element for an entry, provided that it is still what the model saw.
 * @param {Entry} entry
 */
export function verified(entry) {
  if (entry.retired) throw new Refusal(`${titleOf(entry)} ${entry.retired}. Nothing was done. Observe again.`);
  const element = entry.element.isConnected ? entry.element : successorOf(entry);
  const refusal = mismatch(entry, element, new RowReader());
  if (refusal) throw refusal;
  entry.element = element;
  entry.worked = true;
  if (!entryOfElement.has(element)) entryOfElement.set(element, entry);
  return element;
}

/**
 * As `verified`, but nothing if it has changed, gone, or stands for another row now.
 * @param {Entry} entry
 */
export function stillThere(entry) {
  try {
    return verified(entry);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/**
 * Whether the target's row has become another since `verified`.
 * @param {Entry} entry
 */
export const movedRow = (entry) =>
  entry.element.isConnected &&
  entry.sight.around.texts.length > 0 &&
  isRecycled(entry.sight.around, sightOf(entry.element, new RowReader()).around);
