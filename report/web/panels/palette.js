// The colours of boxes. report/graph/palette.h gives the SVG the same ones.

/** @import { Frame } from '#report/web/model/report.js' */

export const INK = '#1b1f24';
export const NEUTRAL = '#dcdfe3';
export const MATCH = '#c9a0f5';

const encoder = new TextEncoder();

/**
 * Amber for the app's code and slate for the system's, in a shade that only the name decides.
 * @param {string} origin
 * @param {string} name
 */
export function nameColor(origin, name) {
  let hash = 0x811c9dc5;
  for (const byte of encoder.encode(name)) hash = Math.imul(hash ^ byte, 0x01000193);
  const [a, b] = [(hash & 255) / 255, ((hash >> 8) & 255) / 255];
  if (origin === 'app') return `hsl(${24 + 20 * a} 90% ${62 + 10 * b}%)`;
  return origin === 'system' ? `hsl(${200 + 25 * a} 26% ${72 + 9 * b}%)` : 'hsl(0 0% 80%)';
}

/**
 * Red for growth and blue for shrinkage, deeper the more of the box changed.
 * @param {number} now
 * @param {number} base
 */
export function changeColor(now, base) {
  if (now === base) return NEUTRAL;
  const lightness = 88 - (26 * Math.abs(now - base)) / Math.max(now, base);
  return now > base ? `hsl(6 80% ${lightness}%)` : `hsl(212 75% ${lightness}%)`;
}

/** @param {Frame} frame */
export function frameColor({ origin, short_name }) {
  return nameColor(origin, short_name);
}
