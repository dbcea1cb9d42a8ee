// Which input takes files, and which files it takes.
import { fieldFor } from './fields.js';
import { entryOf, titleOf, verified } from './refs.js';
import { isControl, roleOf } from './roles.js';
import { Refusal, quote, tidy } from './text.js';

/**
 * The file input that `id` is or stands for, or null if it has to be clicked to open a chooser.
 * @param {number} id
 */
export function fileInput(id) {
  const entry = entryOf(id);
  const element = verified(entry);
  const input = fieldFor(element, (at) => at.matches('input[type=file]'));
  if (!input && isControl(element) && !/^(button|link|menuitem)$/.test(roleOf(element))) {
    throw new Refusal(`${titleOf(entry)} does not take files. Nothing was done.`);
  }
  return input ?? null;
}

/**
 * @param {HTMLInputElement} input
 * @param {{name: string, type: string}[]} files
 */
export function checkFiles(input, files) {
  if (input.matches(':disabled')) throw new Refusal('The file input is disabled. Nothing was uploaded.');
  if (files.length > 1 && !input.multiple) throw new Refusal('The input takes one file. Nothing was uploaded.');
  const accepted = input.accept
    .toLowerCase()
    .split(',')
    .map(tidy)
    .filter((kind) => /^\.|\//.test(kind));
  /** @type {(file: {name: string, type: string}, kind: string) => boolean} */
  const isKind = ({ name, type }, kind) =>
    kind === '*/*' ||
    (kind.startsWith('.')
      ? name.toLowerCase().endsWith(kind)
      : kind.endsWith('/*')
        ? type.startsWith(kind.slice(0, -1))
        : type === kind);
  const unwanted = accepted.length && files.find((file) => !accepted.some((kind) => isKind(file, kind)));
  if (unwanted)
    throw new Refusal(
      `The input accepts only ${quote(accepted.join(', '))}, not ${quote(unwanted.name)}. Nothing was uploaded.`,
    );
}
