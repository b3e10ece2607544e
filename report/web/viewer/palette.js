// The colours that report/graph/palette.h cannot work out beforehand. A frame brings its own.

export const INK = '#1b1f24';
export const NEUTRAL = '#dcdfe3';
export const MATCH = '#c9a0f5';

/**
 * Red for growth and blue for shrinkage, deeper the more of the box changed.
 * @param {number} now
 * @param {number} base
 */
export function changeColor(now, base) {
  if (now === base) return NEUTRAL;
  const [pale, deep] = now > base ? [0xf9cdc8, 0xec6051] : [0xc9dff7, 0x5599e7];
  const share = Math.abs(now - base) / Math.max(now, base);
  const mix = (/** @type {number} */ shift) =>
    Math.round(((pale >> shift) & 255) * (1 - share) + ((deep >> shift) & 255) * share) << shift;
  return `#${(mix(16) | mix(8) | mix(0)).toString(16)}`;
}

/**
 * @param {boolean} isDiff
 * @returns {[color: string, meaning: string][]}
 */
export function colorKey(isDiff) {
  return isDiff
    ? [
        [changeColor(1, 0), 'Grew'],
        [changeColor(0, 1), 'Shrank'],
        [NEUTRAL, 'Same'],
      ]
    : [
        ['#f6b45f', 'App'],
        ['#b3c1d2', 'System'],
      ];
}
