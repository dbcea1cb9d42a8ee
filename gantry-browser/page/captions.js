// The text outside a target's row that says what it acts on: a heading, a column, a question.
import { childrenOf, climb, isElement, isShadowedForm, parentOf, queryDeep } from './dom.js';

export const ROW = 'tr, li, article, [role=row], [role=listitem], [role=article]';
export const DIALOG = 'dialog, [role=dialog], [role=alertdialog]';
const HEADING = 'h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]';
const NOT_A_CAPTION = 'a, button, label, [role=button], [role=status], [role=alert], [role=timer], [aria-live], output';
/** What is in these works on the site, and not on the record that it shows. */
const SITE_WIDE = 'body > header, nav, search, [role=banner], [role=navigation], [role=search], [role=tablist]';
const SITE_SEARCH = `:is(${SITE_WIDE}) input:is([type=search], [aria-label^=search i], [placeholder^=search i])`;
const TEXT_FIELD =
  'input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=hidden]), select, textarea';
/** More than this make a document or a list, and no pane. */
const MOST_HEADINGS = 30;

/** @param {Element} heading */
const levelOf = (heading) => Number(heading.ariaLevel ?? /\d/.exec(heading.localName)?.[0] ?? 2);

/** @param {Element} element */
export const dialogOf = (element) => climb(element, (at) => at.matches(DIALOG));

export const countDialogs = () =>
  queryDeep(DIALOG).filter((dialog) => dialog.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .length;

export class Captions {
  /** @param {import('./rows.js').RowReader} reader */
  constructor(reader) {
    this.reader = reader;
    /** @type {Map<Element, string>} */
    this.headings = new Map();
    /** @type {Map<Element, string>} */
    this.titles = new Map();
  }

  /**
   * The heading that outranks all others in the smallest pane that has any, above the pane's controls or below.
   * @param {Element | null} pane
   * @returns {string}
   */
  paneTitleOf(pane) {
    if (!pane || pane === document.body) return '';
    let title = this.titles.get(pane);
    if (title !== undefined) return title;
    const all = pane.querySelectorAll('h1, h2, h3, h4, h5, h6, [role=heading]');
    const own = all.length > MOST_HEADINGS ? [] : [...all].filter((heading) => this.mayEntitle(heading, pane));
    const [first, second] = own.sort((a, b) => levelOf(a) - levelOf(b));
    if (first) title = second && levelOf(second) === levelOf(first) ? '' : this.reader.texts(first).join(' ');
    else
      title =
        all.length > MOST_HEADINGS || pane.matches(`${SITE_WIDE}, ${DIALOG}`) ? '' : this.paneTitleOf(parentOf(pane));
    this.titles.set(pane, title);
    return title;
  }

  /**
   * @param {Element} heading
   * @param {Element} pane
   */
  mayEntitle(heading, pane) {
    const part = heading.closest(`tr, li, [role=row], [role=listitem], aside, [aria-live], ${SITE_WIDE}, ${DIALOG}`);
    return (!part || part.contains(pane)) && heading.checkVisibility();
  }

  /**
   * The text of the nearest heading before `element`, outside its sibling rows.
   * @param {Element} element
   * @returns {string}
   */
  headingAbove(element) {
    let text = this.headings.get(element);
    if (text !== undefined) return text;
    let before = element.previousElementSibling;
    for (
      let left = 30;
      before && !isShadowedForm(before) && text === undefined && left > 0;
      left--, before = before.previousElementSibling
    ) {
      const isTitleBar =
        before.localName === 'header' && !before.querySelector('a, button') && this.reader.texts(before).length <= 3;
      const heading =
        before.localName === 'header'
          ? (before.querySelector(HEADING) ?? (isTitleBar && before))
          : before.matches(HEADING) && before;
      text = heading ? this.reader.texts(heading).join(' ') : this.headings.get(before);
    }
    const parent = parentOf(element);
    text ??= parent && !parent.matches(DIALOG) ? this.headingAbove(parent) : '';
    this.headings.set(element, text);
    return text;
  }

  /**
   * The header of the table column that `element` is in, without any mark of sorting.
   * @param {Element} element
   */
  columnOf(element) {
    const cell = element.closest('td');
    const header = cell?.closest('table')?.rows[0]?.cells[cell.cellIndex];
    return header?.localName === 'th'
      ? this.reader
          .texts(header)
          .join(' ')
          .replace(/[^\p{L}\p{N}]+$/u, '')
      : '';
  }

  /**
   * The first texts of a list of details that stands just before `element`, or before its toolbar.
   * @param {Element} element
   */
  recordBefore(element) {
    const bar =
      element.previousElementSibling?.localName === element.localName ? element.previousElementSibling : element;
    const record = [bar.previousElementSibling, parentOf(element)?.previousElementSibling].find(
      (at) => at?.localName === 'dl',
    );
    return record ? this.reader.texts(record).slice(0, 4) : [];
  }

  /**
   * The text that opens the smallest card around `element`: "Order 17" before a lone Refund button.
   * @param {Element} element
   */
  lead(element) {
    for (let at = element, depth = 0; depth < 3; depth++) {
      const parent = parentOf(at);
      if (!parent || parent === document.body) break;
      let first = parent.firstChild;
      for (
        let left = 6;
        first && first !== at && !isShadowedForm(first) && left > 0;
        left--, first = first.nextSibling
      ) {
        if (
          first instanceof Element &&
          (first.matches(NOT_A_CAPTION) ||
            (first.localName === at.localName && first.classList[0] === at.classList[0] && at.matches(ROW)))
        )
          continue;
        if (first instanceof Element && first.matches('input, select, textarea')) continue;
        const fields = first instanceof Element ? [...first.querySelectorAll(TEXT_FIELD)].slice(0, 4) : [];
        const values = fields.flatMap((field) => this.reader.texts(field));
        const texts = this.reader.texts(first).filter((text) => !values.includes(text));
        if (texts.length) return texts.length <= 4 ? texts.join(' ') : '';
      }
      at = parent;
    }
    return '';
  }

  /**
   * What a dialog asks, or what one with fields says before them.
   * @param {Element} dialog
   */
  messageOf(dialog) {
    const field = dialog.querySelector(TEXT_FIELD);
    if (!field) return { asks: true, message: this.reader.texts(dialog).slice(0, 4) };
    /** @type {string[]} */
    const message = [];
    for (let at = field, up; at !== dialog && (up = parentOf(at)) && !isShadowedForm(at); at = up) {
      const nodes = childrenOf(up);
      const before = nodes
        .slice(0, nodes.indexOf(at))
        .filter((node) => !(isElement(node) && node.matches(NOT_A_CAPTION)));
      message.unshift(...before.flatMap((node) => this.reader.texts(node)));
    }
    return { asks: false, message };
  }

  /**
   * @param {Element} part A row, or a target that has none.
   */
  headingsOver(part) {
    return [this.headingAbove(part), this.paneTitleOf(parentOf(part))];
  }

  /**
   * @param {Element} target It has no row.
   * @param {boolean} isContent It is no control, and so is not about the text before it.
   */
  ofLone(target, isContent) {
    const dialog = dialogOf(target);
    if (!dialog && target.matches(SITE_SEARCH)) return { captions: [], asks: false };
    const { message, asks } = dialog ? this.messageOf(dialog) : { message: [], asks: false };
    const lead = isContent ? '' : this.lead(target);
    return { captions: [...this.headingsOver(target), lead, ...message, ...this.recordBefore(target)], asks };
  }
}
