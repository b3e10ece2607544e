// Timed samples, with a column for each second and a row for each fiftieth of it. Bursts and
// rhythms that an average hides show as patterns.

import { remember } from '#report/web/model/remember.js';
import { timeSpanText } from '#report/web/model/span.js';
import { button, card } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatDuration, formatPlural, formatSeconds, SECOND } from '#report/web/ui/format.js';
import { HeatMap } from '#report/web/ui/heat_map.js';
import { clamp, largestOf } from '#report/web/ui/scale.js';
import { currentTheme } from '#report/web/ui/theme.js';

/** @import { Report } from '#report/web/model/report.js' */
/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Player } from '#report/web/panels/player.js' */

const ROWS = 50;
const ROW_HEIGHT = 4;
/** Past this many seconds, a column holds several. */
const MOST_COLUMNS = 7200;

/**
 * @param {Scene} scene
 * @param {number} cellTime
 * @param {number[]} dropped for each column
 */
function gridOf({ tree, changeLog, history, format }, cellTime, dropped) {
  const columns = dropped.length;
  const sums = new Float64Array(columns * ROWS);
  history.time?.forEach((time, i) => {
    if (tree.nodeOfStack[changeLog.stack[i]] >= 0)
      sums[clamp(Math.floor(time / cellTime), 0, sums.length - 1)] += changeLog.weight[i];
  });
  const peak = largestOf(sums);
  return {
    rows: ROWS,
    columns,
    rowHeight: ROW_HEIGHT,
    heat: sums.map((sum) => sum / peak),
    flagged: dropped.map(Boolean),
    columnLabel: (/** @type {number} */ column) => formatDuration(column * ROWS * cellTime),
    describe: (/** @type {number} */ column, /** @type {number} */ row) => [
      html('strong', {}, format(sums[column * ROWS + row])),
      `${formatSeconds((column * ROWS + row) * cellTime)} – ${formatSeconds((column * ROWS + row + 1) * cellTime)}`,
      dropped[column] > 0 &&
        html('div', {}, `${formatPlural(dropped[column], 'record')} dropped in this column`),
    ],
  };
}

/**
 * @param {Report} report
 * @param {Player} player
 * @param {Update} update
 * @returns {Panel}
 */
export function sampleMapPanel({ duration, sample_losses: losses }, player, update) {
  const columnTime = SECOND * Math.ceil((duration + 1) / SECOND / MOST_COLUMNS);
  const [cellTime, columns] = [columnTime / ROWS, Math.floor(duration / columnTime) + 1];
  const dropped = new Array(columns).fill(0);
  for (const { second, count } of losses)
    dropped[Math.min(Math.floor((second * SECOND) / columnTime), columns - 1)] += count;
  const map = new HeatMap('Samples over time', (first, last, event) =>
    update({
      [event.shiftKey ? 'base' : 'at']: timeSpanText(first * cellTime, (last + 1) * cellTime),
    }),
  );
  const scale = html(
    'div',
    { class: 'row-scale' },
    [0, columnTime / 2, columnTime].map((time) => html('span', {}, `+${formatDuration(time)}`)),
  );
  const { element, heading, tools } = card(
    'samples',
    'Samples over time',
    html('div', { class: 'labelled' }, scale, map.element),
    losses.length > 0 &&
      html(
        'p',
        { class: 'muted' },
        'Samples were dropped in the hatched columns, so more ran there than is shown.',
      ),
  );
  heading.after(
    html(
      'span',
      { class: 'muted clipped' },
      'Drag to draw a range, or with Shift to compare against it',
    ),
  );

  /** @type {Scene} */
  let scene;
  const draw = remember((/** @type {Scene['source']} */ _source, /** @type {string} */ _theme) =>
    map.draw(gridOf(scene, cellTime, dropped)),
  );

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    const { span, baseSpan, history } = scene;
    element.hidden = !history.time;
    if (element.hidden) return;
    draw(scene.source, currentTheme());
    map.outline(
      [baseSpan, span].flatMap((each) =>
        each?.isRange
          ? {
              first: Math.floor(each.from / cellTime),
              last: Math.min(Math.ceil(each.to / cellTime), columns * ROWS) - 1,
              color: each === span ? 'accent' : 'base',
            }
          : [],
      ),
    );
    refill(
      tools,
      span.isRange && button('All samples', () => update({ at: '' })),
      player.controls(),
    );
  }
  return { element, render };
}
