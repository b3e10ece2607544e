// How a weight and its change are put into words, in the page and in an SVG alike.

import { html } from '#report/web/ui/dom.js';
import { formatChange, formatCount, formatShare, formatSize } from '#report/web/ui/format.js';
import { figures } from '#report/web/ui/tooltip.js';

/** @import { Format } from '#report/web/ui/format.js' */
/** @import { Box } from '#report/web/viewer/canvas.js' */
/** @import { Graph } from '#report/web/viewer/graph.js' */

const LONGEST_NAME = 400;

/**
 * @param {number} change
 * @param {Format} format
 */
export function changeText(change, format) {
  if (change === 0) return html('span', { class: 'muted' }, '0');
  return html('span', { class: change > 0 ? 'growth' : 'shrinkage' }, formatChange(change, format));
}

/**
 * What a search found: its share, or in a diff its change.
 * @param {Graph} graph
 * @param {number} now
 * @param {number} base
 */
export function matchedText({ root, baseName, format }, now, base) {
  if (now === 0 && base === 0) return 'No match';
  return baseName ? formatChange(now - base, format) : formatShare(now, root.now);
}

/**
 * A box's tooltip.
 * @param {Graph} graph
 * @param {Box} box
 */
export function describeBox(graph, { branch, merged = [branch] }) {
  const { root, format, baseName } = graph;
  const now = merged.reduce((sum, each) => sum + each.now, 0);
  const base = merged.reduce((sum, each) => sum + each.base, 0);
  const self = graph.childrenOf(branch).reduce((rest, child) => rest - child.now, now);
  const { name, place } =
    merged.length > 1 ? { name: `${merged.length} smaller frames` } : graph.describe(branch);
  const exactly = (/** @type {number} */ value) =>
    format(value) + (format === formatSize && value >= 1024 ? ` (${formatCount(value)} B)` : '');
  return [
    html('strong', {}, name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name),
    place && html('p', { class: 'muted' }, place),
    figures([
      ['Total', exactly(now)],
      merged.length === 1 && ['Self', exactly(self)],
      ['Share', formatShare(now, root.now)],
      !!baseName && [`In ${baseName}`, exactly(base)],
      !!baseName && ['Change', changeText(now - base, format)],
    ]),
  ];
}
