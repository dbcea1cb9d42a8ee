// Page text on its way out: tidied, quoted and compared.

// Characters that draw nothing, or only an icon-font glyph. Joiners and a flag's tags stay.
const UNDRAWN =
  /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\p{Co}]|(?<!\u{1f3f4}[\u{e0020}-\u{e007e}]{0,6})[\u{e0000}-\u{e007f}]/gu;
const BEYOND_ASCII = /[^\t-~]/;

/** @param {string} text */
export const drawn = (text) => (BEYOND_ASCII.test(text) ? text.replace(UNDRAWN, '') : text);

/** @param {string | null | undefined} text */
export const tidy = (text) =>
  text
    ? drawn(text)
        .replace(/[^\S ]\s*| \s+/g, ' ')
        .trim()
    : '';

/**
 * Quotes text so that it cannot end its line, whatever the reader takes for a line break.
 * @param {string} text
 */
export function quote(text) {
  if (!BEYOND_ASCII.test(text)) return JSON.stringify(text);
  const escape = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text.toWellFormed()).replace(/[\u0085\u2028\u2029]/g, escape);
}

/**
 * Cuts between words where it can, so that half a secret does not slip past redaction.
 * @param {string} text
 * @param {number} most
 */
export function shorten(text, most) {
  if (text.length <= most) return text;
  const space = text.lastIndexOf(' ', most);
  return `${text.slice(0, space > 0 ? space : most)}…`;
}

/**
 * Only the letters and digits, in lower case and without accents.
 * @param {string} text
 */
export const essence = (text) =>
  !BEYOND_ASCII.test(text)
    ? text.toLowerCase().replace(/[^a-z\d]/g, '')
    : text
        .normalize('NFKD')
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]/gu, '');

/** @param {string} text */
const folded = (text) => text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

/** Its sign is no decoration: `< 50` is not `> 50`. */
const SIGNED_NUMBER = /^[\p{Sm}\p{Sc}\p{Pd}]+\s\p{Sc}?\d/u;

/** @param {string} text */
const undecorated = (text) =>
  (SIGNED_NUMBER.test(text) ? text : text.replace(/^[^\p{L}\p{N}]+\s/u, '')).replace(/[\s:*…›»→▾▼]+$|\.{3}$/gu, '');

/** What a page says while it works, and hardly otherwise. */
export const SAYS_WAIT =
  /^\s*(?:please wait\b|loading(?: \p{L}+){0,3}\W*$|\p{L}{2,}(?<![eoy]th)ing(?: \S+){0,3}\s*(?:…|\.\.\.)\s*$)/iu;

/** What a page may say while it works, in any language. A text that is cut short looks the same. */
export const BUSY_WORDS = /(?:\p{L}…|\p{L}\.\.\.)\s*$|^\s*(?:loading|please wait)\b/iu;

/**
 * How well a text matches what was asked for. Higher is better.
 * A fragment means something else: `04` of `104`, `15` of `15.99`, `saved` of `Unsaved`.
 */
export const Match = { none: 0, fragment: 1, inWord: 2, words: 3, loosely: 4, exactly: 5 };

/**
 * Whether a cut at `at` leaves another number. `15.00` is still `15`.
 * @param {string} text
 * @param {number} at
 */
function partsANumber(text, at) {
  const cut = /(?<=\d[.,]?)\d|(?<=\d)[.,](?!00?(?!\d))\d/y;
  cut.lastIndex = at;
  return cut.test(text);
}

/**
 * @param {string} asked
 * @returns {(text: string) => number} Gives a `Match` for tidied text.
 */
export function matcher(asked) {
  const exact = tidy(asked);
  const wanted = folded(exact);
  const bare = undecorated(wanted);
  return (text) => {
    if (!wanted || !text) return Match.none;
    if (text === exact) return Match.exactly;
    const have = BEYOND_ASCII.test(text) ? folded(text) : text.toLowerCase();
    if (!have.includes(bare || wanted)) return Match.none;
    if (have === wanted || (bare && undecorated(have) === bare)) return Match.loosely;
    const cased = text.normalize('NFKC');
    let best = Match.none;
    for (let at = have.indexOf(wanted); at >= 0; at = have.indexOf(wanted, at + 1)) {
      const end = at + wanted.length;
      const seams = [have.slice(Math.max(0, at - 1), at + 1), have.slice(end - 1, end + 1)];
      const startsMidWord = at > 0 && /^(?:\p{LC}\p{Ll}|\p{Lu}{2})$/u.test(cased.slice(at - 1, at + 1));
      if (startsMidWord || partsANumber(have, at) || partsANumber(have, end)) best = Math.max(best, Match.fragment);
      else if (seams.some((seam) => /^[\p{L}\p{N}_]{2}$/u.test(seam))) best = Math.max(best, Match.inWord);
      else return Match.words;
    }
    return best;
  };
}

/**
 * Where `wanted` stands in `text`, however either is spaced. Whole words win over parts of words.
 * @param {string} wanted
 * @param {string} text
 * @param {string} [flags]
 */
export function placesOf(wanted, text, flags = '') {
  const pattern = tidy(wanted)
    .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
    .replaceAll(' ', '\\s+');
  const whole = [...text.matchAll(new RegExp(`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`, `gu${flags}`))];
  return whole.length ? whole : [...text.matchAll(new RegExp(pattern, `gu${flags}`))];
}

/** An action that must not go ahead. The driver tries again for `patience` milliseconds. */
export class Refusal extends Error {
  /** @param {string} message */
  constructor(message, patience = 0) {
    super(message);
    this.patience = patience;
  }
}
