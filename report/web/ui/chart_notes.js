// What a time chart shows besides its curves.

import { svg } from '#report/web/ui/dom.js';
import { clamp } from '#report/web/ui/scale.js';

/**
 * @typedef {{from: number, to: number, label: string, kind?: string}} Stretch
 * @typedef {{time: number, label: string, kind: string, alarm?: boolean}} Flag
 * @typedef {{x: (time: number) => number, top: number, floor: number, width: number}} Frame
 */

/** Near enough, and far cheaper than measuring. */
const CHARACTER_WIDTH = 6.2;
const BOLD_CHARACTER_WIDTH = 7.5;

/**
 * @param {Frame} frame
 * @param {Stretch} gap
 */
export function drawGap({ x, top, floor }, { from, to, label }) {
  const width = Math.max(x(to) - x(from), 2);
  const fits = width > label.length * CHARACTER_WIDTH;
  return svg(
    'g',
    { class: 'gap' },
    svg('rect', { x: x(from), y: top, width, height: floor - top }),
    fits && svg('text', { x: x(from) + width / 2, y: (top + floor) / 2 }, label),
  );
}

/**
 * Also gives the ends of its label, which lies on the axis.
 * @param {Frame} frame
 * @param {Stretch} stretch
 */
export function drawHighlight({ x, top, floor, width }, { from, to, label, kind = '' }) {
  const half = (label.length * BOLD_CHARACTER_WIDTH) / 2 + 7;
  const middle = clamp((x(from) + x(to)) / 2, half, width - half);
  const element = svg(
    'g',
    { class: `highlight ${kind}` },
    svg('rect', { class: 'band', x: x(from), y: top, width: x(to) - x(from), height: floor - top }),
    svg('path', { d: `M${x(from)} ${top}V${floor + 4}M${x(to)} ${top}V${floor + 4}` }),
    svg('rect', { x: middle - half, y: floor + 3, width: 2 * half, height: 18, rx: 9 }),
    svg('text', { x: middle, y: floor + 16 }, label),
  );
  return { element, left: middle - half, right: middle + half };
}

/**
 * A label that has no room on either side is left to the tooltip. Alarms get room first.
 * @param {Frame} frame
 * @param {Flag[]} flags
 */
export function drawFlags(frame, flags) {
  const placed = flags.map((flag) => ({ ...flag, x: Math.round(frame.x(flag.time)) + 0.5 }));
  placed.sort((a, b) => Number(b.alarm ?? 0) - Number(a.alarm ?? 0));
  /** @type {{left: number, right: number}[]} */
  const taken = [
    { left: -Infinity, right: 0 },
    { left: frame.width, right: Infinity },
  ];

  return placed.map(({ x, label, kind, alarm }) => {
    const width = label.length * CHARACTER_WIDTH;
    const left = [x + 7, x - 7 - width].find(
      (from) =>
        taken.every((other) => other.right < from || from + width < other.left) &&
        (alarm || placed.every((other) => other.x < from - 3 || from + width < other.x)),
    );
    if (left !== undefined) taken.push({ left, right: left + width });
    const anchor = left === x + 7 ? { x: left } : { x: x - 7, 'text-anchor': 'end' };
    return svg(
      'g',
      { class: `flag ${kind}${alarm ? ' alarm' : ''}` },
      svg('line', { x1: x, x2: x, y1: frame.top - 10, y2: frame.floor }),
      svg('circle', { cx: x, cy: frame.top - 11, r: 2.5 }),
      left !== undefined && svg('text', { ...anchor, y: frame.top - 7 }, label),
    );
  });
}
