// The page of a history file: each figure over the builds. Runs that cannot be compared, such as those
// of another device or another definition, get a chart of their own.

import { inflate } from '#report/web/model/report.js';
import { card } from '#report/web/ui/controls.js';
import { fill, html, svg } from '#report/web/ui/dom.js';
import {
  formatChange,
  formatCount,
  formatPlural,
  formatShare,
  formatSize,
  withoutZeros,
} from '#report/web/ui/format.js';
import { logo } from '#report/web/ui/icons.js';
import { largestOf, valueTicks } from '#report/web/ui/scale.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';
import { figures, hideTooltip, showTooltip } from '#report/web/ui/tooltip.js';

/**
 * One figure of one run.
 * @typedef {{id: number, label: string, added_at: string, outcome: string, whole: number, app: string,
 *   android_sdk: number, abi: string, sampling_interval: number, name: string, value: number,
 *   unit: string, definition: number}} Point
 */

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [560, 170, 76, 10, 22];

/** @param {string} unit */
function formatFor(unit) {
  const suffix = { bytes_per_second: '/s', bytes_per_repetition: '/rep', percent: '%' }[unit] ?? '';
  return (/** @type {number} */ value) =>
    (unit.startsWith('bytes') ? formatSize : formatCount)(value) + suffix;
}

/** @param {Point[]} points */
function chart(points) {
  const [{ unit, name, label: firstLabel }, last] = [points[0], points[points.length - 1]];
  const format = formatFor(unit);
  const ticks = valueTicks(
    largestOf(points.map(({ value }) => value)),
    unit.startsWith('bytes') ? 'bytes' : 'count',
    4,
  );
  const x = (/** @type {number} */ i) => LEFT + ((WIDTH - LEFT - 12) * (i + 0.5)) / points.length;
  const y = (/** @type {number} */ value) =>
    HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * Math.max(value, 0)) / ticks[ticks.length - 1];
  const dot = (
    /** @type {Point} */ { label, added_at: when, outcome, whole, value },
    /** @type {number} */ i,
  ) =>
    svg('circle', {
      cx: x(i),
      cy: y(value),
      r: 4,
      class: whole ? outcome : 'inconclusive',
      onpointerleave: hideTooltip,
      onpointermove: (event) =>
        showTooltip(
          event,
          html('strong', {}, label),
          figures([
            [name, format(value)],
            ['Outcome', whole ? outcome : `${outcome}, not whole`],
            ['Added', when],
          ]),
        ),
    });
  return svg(
    'svg',
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': `${name} over the builds` },
    svg(
      'g',
      { class: 'axis' },
      ticks.flatMap((tick) => [
        svg('line', { x1: LEFT, x2: WIDTH, y1: y(tick), y2: y(tick) }),
        svg(
          'text',
          { x: LEFT - 8, y: y(tick) + 4, 'text-anchor': 'end' },
          withoutZeros(format(tick)),
        ),
      ]),
      svg('text', { x: LEFT, y: HEIGHT - 4 }, firstLabel.slice(0, 30)),
      points.length > 1 &&
        svg('text', { x: WIDTH, y: HEIGHT - 4, 'text-anchor': 'end' }, last.label.slice(0, 30)),
    ),
    svg(
      'g',
      { class: 'line' },
      svg('polyline', {
        points: points
          .flatMap(({ whole, value }, i) => (whole ? `${x(i)},${y(value)}` : []))
          .join(' '),
      }),
      points.map(dot),
    ),
  );
}

/**
 * @param {Point[]} points
 * @param {number} index
 */
function figureCard(points, index) {
  const { name, unit, app, android_sdk: sdk, abi } = points[0];
  const whole = points.filter((point) => point.whole).map(({ value }) => value);
  const [first, last] = [whole[0], whole[whole.length - 1]];
  const format = formatFor(unit);
  const about = [app, sdk && `API ${sdk}`, abi, formatPlural(points.length, 'run')].filter(Boolean);
  const { element, tools } = card(
    `figure-${index}`,
    name,
    chart(points),
    html('p', { class: 'caption' }, about.join(' · ')),
  );
  const share = first > 0 ? ` (${formatShare(Math.abs(last - first), first)})` : '';
  fill(
    tools,
    whole.length > 0 && html('strong', {}, format(last)),
    whole.length > 1 &&
      html(
        'span',
        { class: last > first ? 'growth' : 'muted' },
        formatChange(last - first, format) + share,
      ),
  );
  return element;
}

/** @type {{input: string, points: Point[]}} */
const { input, points } = await (await inflate('summary')).json();
/** @type {Map<string, Point[]>} */
const series = new Map();
for (const point of points) {
  const { name, app, android_sdk: sdk, abi, sampling_interval: interval, definition } = point;
  const key = JSON.stringify([name.startsWith('--'), name, app, sdk, abi, interval, definition]);
  series
    .set(key, series.get(key) ?? [])
    .get(key)
    ?.push(point);
}
const runs = formatPlural(new Set(points.map(({ id }) => id)).size, 'run');
fill(
  document.body,
  html(
    'header',
    { id: 'top' },
    logo(),
    html(
      'div',
      { class: 'titles' },
      html('h1', {}, input),
      html(
        'p',
        { class: 'muted' },
        `${runs}. A red dot failed its budgets, and a hollow one could not be judged.`,
      ),
    ),
  ),
  html(
    'div',
    { id: 'history' },
    [...series.keys()].sort().map((key, i) => figureCard(series.get(key) ?? [], i)),
  ),
);
document.title = `${input} – heaplapse`;
watchSystemTheme(() => applyTheme(''));
applyTheme('');
document.body.ariaBusy = 'false';
