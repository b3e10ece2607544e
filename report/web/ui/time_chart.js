// Curves over time, with gaps, flagged moments and highlighted stretches. Times are nanoseconds.

import { drawFlags, drawGap, drawHighlight } from '#report/web/ui/chart_notes.js';
import { swatch } from '#report/web/ui/controls.js';
import { assign, fill, html, refill, svg, watchWidth } from '#report/web/ui/dom.js';
import { formatDuration, formatOf, withoutZeros } from '#report/web/ui/format.js';
import { watchPointer } from '#report/web/ui/pointer.js';
import { clamp, largestOf, nearest, timeTicks, valueTicks } from '#report/web/ui/scale.js';
import { figures, showTooltip } from '#report/web/ui/tooltip.js';

/** @import { Flag, Stretch } from '#report/web/ui/chart_notes.js' */

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {string} color any CSS colour
 * @property {ArrayLike<number>} times ascending
 * @property {ArrayLike<number>} values NaN breaks the line
 * @property {boolean} [dots]
 * @property {boolean} [area]
 * @property {ArrayLike<number>} [band] for a stacked line: its own part of each value
 * @property {boolean} [faint]
 * @property {string} [ownUnit] puts it on an axis of its own, at the right
 *
 * @typedef {object} Plot
 * @property {number} start
 * @property {number} end
 * @property {string} unit
 * @property {Line[]} lines
 * @property {Stretch[]} [gaps] no line is drawn across these
 * @property {Flag[]} [flags]
 *
 * @typedef {object} Handlers
 * @property {(time: number, line: Line | undefined, event: PointerEvent) => void} [pick]
 * @property {(from: number, to: number, event: PointerEvent) => void} [drag]
 */

const [LEFT, TOP, BOTTOM] = [58, 22, 22];
const DOT_SPACING = 7;

export class TimeChart {
  #curves = svg('g');
  #highlights = svg('g');
  #cursor = svg('line', { class: 'cursor', y1: TOP, visibility: 'hidden' });
  /** @type {Plot} */
  #plot = { start: 0, end: 1, unit: 'count', lines: [] };
  /** @type {Stretch[]} */
  #stretches = [];
  /** @type {{x: number, element: Element}[]} the labels under the axis */
  #times = [];
  #width = 0;
  #right = 0;
  #floor;
  #tops = { shared: 1, own: 1 };

  /**
   * @param {string} label what it shows, for those who cannot see it
   * @param {number} height
   * @param {Handlers} handlers
   */
  constructor(label, height, { pick, drag } = {}) {
    this.#floor = height - BOTTOM;
    this.element = html(
      'div',
      { class: 'time-chart' },
      svg(
        'svg',
        { width: '100%', height, role: 'img', 'aria-label': label },
        this.#curves,
        this.#highlights,
        this.#cursor,
      ),
    );
    watchWidth(this.element, () => this.draw(this.#plot));
    watchPointer(this.element, {
      hover: ({ x }, event) => this.#describe(x, event),
      leave: () => assign(this.#cursor, { visibility: 'hidden' }),
      click: ({ x, y }, event) => pick?.(this.#timeAt(x), this.#lineAt(x, y), event),
      drag: (a, b, event) =>
        drag?.(this.#timeAt(Math.min(a.x, b.x)), this.#timeAt(Math.max(a.x, b.x)), event),
    });
  }

  /** @param {Plot} plot */
  draw(plot) {
    this.#plot = plot;
    this.#width = this.element.clientWidth;
    const own = plot.lines.find((line) => line.ownUnit);
    const peaks = plot.lines.map((line) => (line.ownUnit ? 0 : largestOf(line.values)));
    const ticks = valueTicks(largestOf(peaks), plot.unit, 5);
    const steps = ticks.length - 1;
    const ownStep = own?.ownUnit && valueTicks(largestOf(own.values), own.ownUnit, steps)[1];
    this.#tops = { shared: ticks[steps], own: steps * (ownStep || 1) };
    this.#right = Math.max(this.#width - (own ? LEFT : 10), LEFT + 1);

    fill(
      this.#curves,
      this.#axes(ticks, own),
      (plot.gaps ?? []).map((gap) => drawGap(this.#frame(), gap)),
      drawFlags(this.#frame(), plot.flags ?? []),
      plot.lines.map((line) => this.#line(line)),
    );
    this.highlight(this.#stretches);
  }

  /** @param {Stretch[]} stretches one that has no length is drawn as a line */
  highlight(stretches) {
    this.#stretches = stretches;
    const drawn = stretches.map((stretch) => drawHighlight(this.#frame(), stretch));
    refill(
      this.#highlights,
      drawn.map(({ element }) => element),
    );
    for (const { x, element } of this.#times) {
      const isCovered = drawn.some(({ left, right }) => left - 24 < x && x < right + 24);
      assign(element, { visibility: isCovered && 'hidden' });
    }
  }

  #frame() {
    const x = (/** @type {number} */ time) => this.#x(time);
    return { x, top: TOP, floor: this.#floor, width: this.#width };
  }

  /** @param {number} time */
  #x(time) {
    const { start, end } = this.#plot;
    return LEFT + (this.#right - LEFT) * clamp((time - start) / (end - start || 1), 0, 1);
  }

  /** @param {number} x */
  #timeAt(x) {
    const { start, end } = this.#plot;
    return start + (end - start) * clamp((x - LEFT) / (this.#right - LEFT), 0, 1);
  }

  /**
   * @param {number} value
   * @param {Line} [line]
   */
  #y(value, line) {
    const top = line?.ownUnit ? this.#tops.own : this.#tops.shared;
    return this.#floor - ((this.#floor - TOP) * Math.max(value, 0)) / top;
  }

  /**
   * The line that has a dot under the pointer.
   * @param {number} x
   * @param {number} y
   */
  #lineAt(x, y) {
    return this.#plot.lines.findLast((line) => {
      const i = nearest(line.times, this.#timeAt(x));
      return (
        line.dots && Math.hypot(this.#x(line.times[i]) - x, this.#y(line.values[i], line) - y) < 7
      );
    });
  }

  /**
   * @param {number[]} ticks
   * @param {Line | undefined} own
   */
  #axes(ticks, own) {
    const { start, end, unit } = this.#plot;
    const text = (/** @type {number} */ value, of = unit) =>
      value ? withoutZeros(formatOf(of)(value)) : '0';
    this.#times = timeTicks(start, end, (this.#right - LEFT) / 80).map((time) => {
      const x = this.#x(time);
      const anchor = x > this.#right - 20 ? 'end' : 'middle';
      return {
        x,
        element: svg(
          'text',
          { x, y: this.#floor + 16, 'text-anchor': anchor },
          formatDuration(time),
        ),
      };
    });
    return svg(
      'g',
      { class: 'axis' },
      ticks.flatMap((tick) => {
        const y = Math.round(this.#y(tick)) + 0.5;
        return [
          svg('line', { x1: LEFT, x2: this.#right, y1: y, y2: y }),
          svg('text', { x: LEFT - 8, y: y + 4, 'text-anchor': 'end' }, text(tick)),
          own &&
            svg(
              'text',
              { x: this.#right + 8, y: y + 4, style: `fill: ${own.color}` },
              text((tick * this.#tops.own) / this.#tops.shared, own.ownUnit),
            ),
        ];
      }),
      this.#times.map(({ element }) => element),
    );
  }

  /**
   * The stretches of a line between its breaks, as points.
   * @param {Line} line
   */
  #runs(line) {
    const { times, values } = line;
    /** @type {[x: number, y: number][][]} */
    const runs = [[]];
    for (let i = 0; i < times.length; i++) {
      const crosses = this.#plot.gaps?.some(({ from, to }) => times[i - 1] < to && times[i] > from);
      if (crosses || Number.isNaN(values[i])) runs.push([]);
      if (!Number.isNaN(values[i]))
        runs[runs.length - 1].push([this.#x(times[i]), this.#y(values[i], line)]);
    }
    return runs.filter((run) => run.length > 0);
  }

  /** @param {Line} line */
  #line(line) {
    const runs = this.#runs(line);
    const length = this.#x(line.times[line.times.length - 1]) - this.#x(line.times[0]);
    const dotted = line.dots && (line.times.length - 1) * DOT_SPACING <= length;
    return svg(
      'g',
      {
        class: ['line', line.faint && 'faint', line.band && 'stacked'].filter(Boolean).join(' '),
        style: `color: ${line.color}`,
        'data-name': line.name,
      },
      runs.flatMap((run) => {
        const points = run.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' ');
        const floor = ` ${run[run.length - 1][0]},${this.#floor} ${run[0][0]},${this.#floor}`;
        return [
          (line.area || line.band) && svg('polygon', { points: points + floor }),
          svg('polyline', { points }),
          ...(dotted || run.length === 1 ? run : []).map(([cx, cy]) =>
            svg('circle', { cx, cy, r: 2.75 }),
          ),
        ];
      }),
    );
  }

  /**
   * @param {number} x
   * @param {PointerEvent} event
   */
  #describe(x, event) {
    const { lines, unit, gaps = [], flags = [] } = this.#plot;
    const time = this.#timeAt(x);
    const gap = gaps.find(({ from, to }) => from <= time && time <= to);
    const near = lines.filter(
      ({ times }) =>
        !gap && this.#x(times[0]) - 8 <= x && x <= this.#x(times[times.length - 1]) + 8,
    );
    assign(this.#cursor, {
      x1: this.#x(time),
      x2: this.#x(time),
      y2: this.#floor,
      visibility: null,
    });
    showTooltip(
      event,
      html('strong', {}, formatDuration(time)),
      [gap, ...flags.filter((flag) => Math.abs(this.#x(flag.time) - x) < 6).slice(0, 5)].map(
        (note) => note && html('p', {}, note.label),
      ),
      figures(
        near.map((line) => {
          const value = (line.band ?? line.values)[nearest(line.times, time)];
          return (
            !Number.isNaN(value) && [
              [swatch(line.color), line.name],
              formatOf(line.ownUnit ?? unit)(value),
            ]
          );
        }),
      ),
    );
  }
}
