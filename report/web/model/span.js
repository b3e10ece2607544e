// A part of a heap's history, as analysis/selection.h has it.

import { formatDuration, formatSeconds, MILLISECOND } from '#report/web/ui/format.js';
import { clamp, countBelow } from '#report/web/ui/scale.js';

/** @import { History } from '#report/web/model/history.js' */
/** @import { Heap } from '#report/web/model/report.js' */

/**
 * @typedef {object} Span
 * @property {boolean} isRange
 * @property {number} from a dump's number, or 0 for the start; for samples, a time
 * @property {number} to likewise
 * @property {number} start the time of `from`, or of `to` for a single dump
 * @property {number} end the time of `to`
 * @property {number} firstEntry in the change log
 * @property {number} endEntry
 */

/**
 * The text for the samples between two times.
 * @param {number} start
 * @param {number} end
 */
export function timeSpanText(start, end) {
  return `${Math.round(start) / MILLISECOND}..${Math.round(end) / MILLISECOND}`;
}

/**
 * The text for what changed between two dumps, or for one dump if they are the same.
 * @param {number} from
 * @param {number} to
 */
export function dumpSpanText(from, to) {
  return from === to ? `${to}` : `${from}..${to}`;
}

/**
 * Text that makes no sense means the default: the last whole dump, or all samples.
 * @param {string} text
 * @param {Heap} heap
 * @param {History} history
 * @param {number} duration
 * @returns {Span}
 */
export function parseSpan(text, { kind, dumps }, { stored, stack, time }, duration) {
  const ends = /^[\d.]+$/.test(text) ? text.split('..').map(Number).filter(Number.isFinite) : [];
  ends.sort((a, b) => a - b);
  if (kind === 'samples') {
    if (!time || ends.length !== 2)
      return {
        isRange: false,
        from: 0,
        to: duration,
        start: 0,
        end: duration,
        firstEntry: 0,
        endEntry: stack.length,
      };
    const [from, to] = ends.map((end) => Math.round(end * MILLISECOND));
    return {
      isRange: true,
      from,
      to,
      start: from,
      end: to,
      firstEntry: countBelow(time, from),
      endEntry: countBelow(time, to),
    };
  }

  const lastWhole = dumps.findLastIndex((dump) => dump.whole) + 1 || dumps.length;
  const to = clamp(Math.round(ends.at(-1) ?? lastWhole), 1, dumps.length);
  const isRange = ends.length === 2 && Math.round(ends[0]) < to;
  const from = isRange ? Math.round(ends[0]) : 0;
  const end = dumps[to - 1].time;
  return {
    isRange,
    from,
    to,
    start: isRange ? (dumps[from - 1]?.time ?? 0) : end,
    end,
    firstEntry: stored.dump_ends[from],
    endEntry: stored.dump_ends[to],
  };
}

/**
 * @param {Span} span
 * @param {Heap} heap
 */
export function spanText({ isRange, from, to }, { kind }) {
  if (kind === 'samples') return timeSpanText(from, to + Number(!isRange));
  return dumpSpanText(isRange ? from : to, to);
}

/**
 * The span one dump later or earlier, or for samples one length; nothing if that passes an end.
 * @param {Span} span
 * @param {Heap} heap
 * @param {number} duration
 * @param {number} by 1 or -1
 */
export function shiftedSpanText({ isRange, from, to }, { kind, dumps }, duration, by) {
  if (kind === 'samples') {
    const start = clamp(from + by * (to - from), 0, duration + 1 - (to - from));
    return isRange && (by > 0 ? to < duration : from > 0)
      ? timeSpanText(start, start + to - from)
      : undefined;
  }
  const first = (isRange ? from : to) + by;
  return (first >= 1 || by > 0) && to + by <= dumps.length
    ? dumpSpanText(first, to + by)
    : undefined;
}

/**
 * "dump 3", "dumps 3–9" or "1.2 s – 4 s"
 * @param {Span} span
 * @param {Heap} heap
 */
export function spanName({ isRange, from, to }, { kind }) {
  if (kind === 'samples')
    return isRange ? `${formatSeconds(from)} – ${formatSeconds(to)}` : 'all samples';
  return isRange ? `dumps ${from}–${to}` : `dump ${to}`;
}

/**
 * The name, with the dumps' times.
 * @param {Span} span
 * @param {Heap} heap
 */
export function spanTitle(span, heap) {
  const [name, end] = [spanName(span, heap), formatDuration(span.end)];
  if (heap.kind === 'samples') return name;
  if (span.isRange) return `${name}, ${formatDuration(span.start)} to ${end}`;
  return `${name} of ${heap.dumps.length}, at ${end}`;
}
