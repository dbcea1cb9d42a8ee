// Checkboxes, file inputs and the like, which pages hide and draw themselves.
import { areaOf, boxOf, focused, heightOf, labelsOf, roomy } from './dom.js';
import { drawsSomething } from './paint.js';
import { cutOut } from './shapes.js';
import { standInFor } from './roles.js';

/**
 * A checkbox, file input or the like, which pages hide and draw themselves.
 * @param {Element} element
 */
export const isRestyled = (element) =>
  element.matches('select, input:is([type=checkbox], [type=radio], [type=file], [type=range])') && !standInFor(element);

/** @param {Element} element */
export function showsItself(element) {
  const box = boxOf(element);
  const style = getComputedStyle(element);
  const placed =
    roomy(cutOut(style, box, style.position === 'absolute') ?? box) &&
    box.right + scrollX > 0 &&
    box.bottom + scrollY > 0;
  return placed && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/**
 * Whether `element` is a list's transparent input, in a box that the page draws for it.
 * @param {Element} element
 */
export function liesBehindItsBox(element) {
  const box = element.matches('input[role=combobox]') && !showsItself(element) && element.parentElement;
  return box ? heightOf(boxOf(box)) < heightOf(boxOf(element)) * 3 && drawsSomething(box) : false;
}

/**
 * Whether a transparent input is the working part of something that the page draws.
 * @param {Element} element
 */
export function standsBehindDrawing(element) {
  if (!isRestyled(element))
    return (element === focused() && element.matches('input, textarea')) || liesBehindItsBox(element);
  const labels = labelsOf(element);
  return labels.length ? labels.some(showsItself) : element.parentElement !== document.body;
}

/**
 * The small element that is drawn in place of a clipped input with no label: a slider's thumb.
 * @param {Element} element
 */
export function drawingOf(element) {
  const parent =
    isRestyled(element) &&
    element.ariaHidden !== 'true' &&
    !labelsOf(element).length &&
    !showsItself(element) &&
    element.parentElement;
  return parent && areaOf(boxOf(parent)) < 10000 && showsItself(parent) ? parent : undefined;
}
