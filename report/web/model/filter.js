// The filters of analysis/filter.h, worked out for each frame. That file states the rules, and
// tests/data/rule-cases.json tests both.

import { frameMatches, textMatcher } from '#report/web/model/pattern.js';

/** @import { Frame } from '#report/web/model/report.js' */

/**
 * @typedef {object} Filter
 * @property {string[]} focus
 * @property {string[]} ignore
 * @property {string[]} hide
 * @property {string[]} show_from
 * @property {string} group "package", "library" or empty
 * @property {boolean} raw
 *
 * @typedef {object} Plan
 * @property {Frame[]} frames the report's, and last of all "[hidden]"
 * @property {Uint8Array} flags by frame
 * @property {Int32Array} label by frame: an index into `labels`
 * @property {string[]} labels
 * @property {Int32Array} rank by label: its place in the order of their texts
 * @property {string[]} origin by label: that of all its frames, or else "mixed"
 * @property {string[]} color by label: that of its first frame
 * @property {boolean} grouped
 */

/** OWNED is no frame's flag, but a stack's: it has a frame of the app's. */
export const [FOCUS, IGNORE, SHOW_FROM, HIDE, OWNED] = [1, 2, 4, 8, 16];

/** @type {Frame} */
const HIDDEN = {
  name: '[hidden]',
  short_name: '[hidden]',
  abbreviations: [],
  library: '',
  package: '',
  origin: 'system',
  color: '#b3c1d2',
  allocates_for_caller: false,
};

/**
 * @param {Frame} frame
 * @param {Filter} filter
 */
function labelOf(frame, { group, raw }) {
  if (frame === HIDDEN) return frame.name;
  if (group === 'package') return frame.package || frame.library || '[other]';
  if (group === 'library') return frame.library || frame.package || '[other]';
  return raw ? frame.name : frame.short_name;
}

/**
 * @param {Frame[]} reportFrames
 * @param {Filter} filter
 * @returns {Plan}
 */
export function planFilter(reportFrames, filter) {
  const frames = [...reportFrames, HIDDEN];
  const grouped = filter.group === 'package' || filter.group === 'library';
  const [focus, ignore, hide, showFrom] = [
    filter.focus,
    filter.ignore,
    filter.hide,
    filter.show_from,
  ].map((patterns) => {
    const tests = patterns.map((pattern) => textMatcher(pattern));
    return (/** @type {Frame} */ frame) =>
      tests.some((test) => frameMatches(frame, test) || (grouped && test(labelOf(frame, filter))));
  });
  const flags = Uint8Array.from(
    frames,
    (frame) =>
      (filter.focus.length === 0 || focus(frame) ? FOCUS : 0) |
      (ignore(frame) ? IGNORE : 0) |
      (filter.show_from.length === 0 || showFrom(frame) ? SHOW_FROM : 0) |
      (hide(frame) || (frame.origin === 'profiler' && !filter.raw) ? HIDE : 0),
  );

  /** @type {Map<string, number>} */
  const indexes = new Map();
  const label = Int32Array.from(frames, (frame) => {
    const text = labelOf(frame, filter);
    const index = indexes.get(text) ?? indexes.size;
    indexes.set(text, index);
    return index;
  });
  const labels = [...indexes.keys()];
  const rank = new Int32Array(labels.length);
  [...labels].sort().forEach((text, place) => (rank[Number(indexes.get(text))] = place));
  const [origin, color] = /** @type {string[][]} */ ([[], []]);
  frames.forEach((frame, i) => {
    if ((origin[label[i]] ??= frame.origin) !== frame.origin) origin[label[i]] = 'mixed';
    color[label[i]] ??= frame.color;
  });
  return { frames, flags, label, labels, rank, origin, color, grouped };
}
