// How a weight and its change are put into words, wherever they show.

import { spanName } from '#report/web/model/span.js';
import { html } from '#report/web/ui/dom.js';
import { formatChange, formatShare } from '#report/web/ui/format.js';
import { figures } from '#report/web/ui/tooltip.js';

/** @import { Scene } from '#report/web/model/scene.js' */
/** @import { Format } from '#report/web/ui/format.js' */

/**
 * @param {number} change
 * @param {Format} format
 */
export function changeText(change, format) {
  if (change === 0) return html('span', { class: 'muted' }, '0');
  return html('span', { class: change > 0 ? 'growth' : 'shrinkage' }, formatChange(change, format));
}

/**
 * @param {Scene} scene
 * @param {{total: number, self?: number, base: number}} weights
 */
export function weightFigures({ format, now, baseSpan, heap }, { total, self, base }) {
  return figures([
    ['Total', format(total)],
    self !== undefined && ['Self', format(self)],
    ['Share', formatShare(total, now.total[0])],
    baseSpan && [`In ${spanName(baseSpan, heap)}`, format(base)],
    baseSpan && ['Change', changeText(total - base, format)],
  ]);
}

/**
 * The name of a node's frame, as the view shows it.
 * @param {Scene} scene
 * @param {number} node
 */
export function labelOf({ tree }, node) {
  return tree.plan.labels[tree.label[node]];
}

/**
 * The point of a curve that the view is at, or -1.
 * @param {Scene} scene
 */
export function currentStep({ heap, span }) {
  return heap.kind === 'samples' ? -1 : span.to - 1;
}
