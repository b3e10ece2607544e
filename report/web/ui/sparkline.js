// A small curve with no axes, from zero up to its own peak.

import { svg } from '#report/web/ui/dom.js';
import { largestOf } from '#report/web/ui/scale.js';

const INSET = 3;

const round = (/** @type {number} */ pixels) => Math.round(10 * pixels) / 10;

/**
 * It takes the colour of the text around it.
 * @param {ArrayLike<number>} values
 * @param {{width?: number, height?: number, marked?: number}} options `marked` gets a dot
 */
export function sparkline(values, { width = 96, height = 22, marked = -1 } = {}) {
  const peak = largestOf(values) || 1;
  const last = values.length - 1;
  const x = (/** @type {number} */ i) => INSET + ((width - 2 * INSET) * i) / (last || 1);
  const y = (/** @type {number} */ i) =>
    height - INSET - ((height - 2 * INSET) * Math.max(values[i], 0)) / peak;

  const points = Array.from(values, (_, i) => `${round(x(i))},${round(y(i))}`).join(' ');
  const floor = ` ${x(last)},${height - INSET} ${INSET},${height - INSET}`;
  return svg(
    'svg',
    { class: 'sparkline', width, height, 'aria-hidden': 'true' },
    last > 0 && [svg('polygon', { points: points + floor }), svg('polyline', { points })],
    marked >= 0 && marked <= last && svg('circle', { cx: x(marked), cy: y(marked), r: 2.5 }),
  );
}
