// Line icons on a grid of 16.

import { svg } from '#report/web/ui/dom.js';

const OUTLINES = {
  back: 'M10 3.5 5.5 8l4.5 4.5',
  check: 'M3.5 8.5l3 3 6-7',
  close: 'M4.5 4.5l7 7m0-7-7 7',
  filter: 'M2.5 4h11M4.5 8h7M6.5 12h3',
  forward: 'M6 3.5 10.5 8 6 12.5',
  help: 'M5.8 5.8a2.3 2.3 0 1 1 3.4 2c-.8.5-1.2.9-1.2 1.9M8 12.5v.1',
  moon: 'M13.2 9.6A5.6 5.6 0 0 1 6.4 2.8a5.6 5.6 0 1 0 6.8 6.8z',
  pause: 'M5.5 3.5v9m5-9v9',
  pin: 'M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14',
  play: 'M5 3.2v9.6L12.5 8z',
  search: 'M11 7a4 4 0 1 1-8 0 4 4 0 0 1 8 0zm-1 3 3.5 3.5',
  sun:
    'M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM8 1.5v1m0 11v1M1.5 8h1m11 0h1' +
    'M3.4 3.4l.7.7m7.8 7.8.7.7m0-9.2-.7.7m-7.8 7.8-.7.7',
  warning: 'M8 2.2 14.2 13H1.8zM8 6.5v3M8 11.2v.1',
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg(
    'svg',
    { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' },
    svg('path', { d: OUTLINES[name] }),
  );
}

/** Three frames of a growing heap. */
export function logo() {
  return svg(
    'svg',
    { class: 'logo', viewBox: '0 0 32 32', 'aria-hidden': 'true' },
    [10, 16, 22].map((width, row) =>
      svg('rect', { x: 5, y: 6 + 7 * row, width, height: 6, rx: 2, opacity: 0.5 + row / 4 }),
    ),
  );
}
