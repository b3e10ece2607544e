// Round numbers for axes, and searches along them.

import { SECOND } from '#report/web/ui/format.js';

/** @param {number} least */
function decimalStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * Ticks from 0 up to `largest` or just past it, in at most `most` steps.
 * @param {number} largest
 * @param {string} unit
 * @param {number} most
 */
export function valueTicks(largest, unit, most = 4) {
  const least = Math.max(largest / most, 1);
  const prefix = unit === 'bytes' ? 1024 ** Math.floor(Math.log2(least) / 10) : 1;
  const factor = decimalStep(least / prefix);
  const step = prefix * (unit === 'bytes' && factor >= 500 ? (1024 * factor) / 1000 : factor);
  return Array.from({ length: Math.max(Math.ceil(largest / step), 1) + 1 }, (_, i) => i * step);
}

/**
 * Round times between two, in nanoseconds.
 * @param {number} start
 * @param {number} end
 * @param {number} most
 */
export function timeTicks(start, end, most) {
  const least = Math.max((end - start) / Math.max(most, 1), 1) / SECOND;
  const clockStep = [15, 30, 60, 120, 300, 600, 900, 1800, 3600].find((step) => step >= least);
  const step =
    SECOND * (least <= 10 ? decimalStep(least) : (clockStep ?? 3600 * decimalStep(least / 3600)));
  const ticks = [];
  for (let i = Math.ceil(start / step); i * step <= end; i++) ticks.push(i * step);
  return ticks;
}

/**
 * How many of the ascending `values` are less than `value`.
 * @param {ArrayLike<number>} values
 * @param {number} value
 */
export function countBelow(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The index of the nearest of the ascending `values`, or -1 if there are none.
 * @param {ArrayLike<number>} values
 * @param {number} value
 */
export function nearest(values, value) {
  const after = Math.min(countBelow(values, value), values.length - 1);
  return after > 0 && value - values[after - 1] < values[after] - value ? after - 1 : after;
}

/**
 * At least 0. Unlike Math.max(), it takes any number of values.
 * @param {ArrayLike<number>} values
 */
export function largestOf(values) {
  let largest = 0;
  for (let i = 0; i < values.length; i++) largest = values[i] > largest ? values[i] : largest;
  return largest;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
