// The filters of analysis/filter.h, worked out for each frame. That file states the rules, and
// tests/data/filter-cases.json tests both.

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
 * @property {boolean} grouped
 */

export const [FOCUS, IGNORE, SHOW_FROM, HIDE] = [1, 2, 4, 8];

/** @type {Frame} */
const HIDDEN = {
  name: '[hidden]',
  short_name: '[hidden]',
  library: '',
  package: '',
  origin: 'system',
};

/** @type {Record<string, string>} */
const POSIX_CLASSES = {
  alnum: 'A-Za-z0-9',
  alpha: 'A-Za-z',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  xdigit: '0-9A-Fa-f',
};

/**
 * In POSIX, a set may hold named classes and start with "]", and a backslash in it is plain.
 * @param {string} pattern an extended regular expression
 */
function toJavaScript(pattern) {
  return pattern.replace(/\\.|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]/g, (escape, negation, members) => {
    if (members === undefined) return escape;
    const set = String(members).replace(
      /\[:(\w+):\]|[\\\]]/g,
      (plain, name) => POSIX_CLASSES[name] ?? `\\${plain}`,
    );
    return `[${negation}${set}]`;
  });
}

/**
 * A test of whether a text holds the pattern as typed, or matches it as a regular expression.
 * @param {string} pattern
 * @param {boolean} anyCase
 * @returns {(text: string) => boolean}
 */
export function textMatcher(pattern, anyCase = false) {
  const flags = anyCase ? 'i' : '';
  const asTyped = new RegExp(escapePattern(pattern), flags);
  try {
    const regex = new RegExp(toJavaScript(pattern), flags);
    return (text) => text !== '' && (asTyped.test(text) || regex.test(text));
  } catch {
    return (text) => asTyped.test(text);
  }
}

/** @param {string} text */
export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[{|]/g, '\\$&');
}

/**
 * @param {string[]} patterns
 * @param {boolean} anyCase
 * @returns {(frame: Frame) => boolean}
 */
export function frameMatcher(patterns, anyCase = false) {
  const tests = patterns.map((pattern) => textMatcher(pattern, anyCase));
  return (frame) =>
    tests.some((test) => test(frame.name) || test(frame.short_name) || test(frame.library));
}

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
  const [focus, ignore, hide, showFrom] = [
    filter.focus,
    filter.ignore,
    filter.hide,
    filter.show_from,
  ].map((list) => frameMatcher(list));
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
  const grouped = filter.group === 'package' || filter.group === 'library';
  const labels = [...indexes.keys()];
  const rank = new Int32Array(labels.length);
  [...labels].sort().forEach((text, place) => (rank[Number(indexes.get(text))] = place));
  /** @type {string[]} */
  const origin = [];
  frames.forEach((frame, i) => {
    if ((origin[label[i]] ??= frame.origin) !== frame.origin) origin[label[i]] = 'mixed';
  });
  return { frames, flags, label, labels, rank, origin, grouped };
}
