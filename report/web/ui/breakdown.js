// A process's memory as bands, one on top of another. The report and the dashboard both draw it.

/** @import { Line } from '#report/web/ui/time_chart.js' */

/**
 * A row of the table memory_breakdown.
 * @typedef {'java_bytes' | 'native_bytes' | 'graphics_bytes' | 'code_bytes' | 'stack_bytes'
 *   | 'pss_bytes' | 'thread_count' | 'fd_count'} Figure
 * @typedef {{ts: number} & Record<Figure, number | null>} Reading
 */

/** @type {[figure: Figure, name: string, color: string][]} from the bottom up */
export const PARTS = [
  ['java_bytes', 'Java', 'var(--java)'],
  ['native_bytes', 'Native', 'var(--native)'],
  ['graphics_bytes', 'Graphics', 'var(--other)'],
  ['code_bytes', 'Code', 'var(--accent)'],
  ['stack_bytes', 'Stack', 'var(--selected)'],
];

/**
 * A band for each part that was ever read, and one for the rest, from the top down.
 * @param {Reading[]} readings
 * @returns {(Line & {band: number[]})[]}
 */
export function bandsOf(readings) {
  const times = readings.map(({ ts }) => ts);
  const sums = readings.map(() => 0);
  const bands = PARTS.filter(([figure]) => readings.some((each) => each[figure] !== null)).map(
    ([figure, name, color]) => ({
      name,
      color,
      times,
      band: readings.map((each) => each[figure] ?? NaN),
      values: readings.map((each, i) =>
        each.pss_bytes === null ? NaN : (sums[i] += each[figure] ?? 0),
      ),
    }),
  );
  const values = readings.map((each) => each.pss_bytes ?? NaN);
  const band = values.map((total, i) => Math.max(total - sums[i], 0));
  return [...bands, { name: 'The rest', color: 'var(--rss)', times, band, values }].reverse();
}

/**
 * "41 threads, 90 file descriptors", as far as they were counted.
 * @param {Reading} reading
 */
export function countsText({ thread_count: threads, fd_count: fds }) {
  return [threads && `${threads} threads`, fds && `${fds} file descriptors`]
    .filter(Boolean)
    .join(', ');
}
