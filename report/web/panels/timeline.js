// RSS and every heap on one axis, with a line for each lifetime of a process.

import { remember } from '#report/web/model/remember.js';
import { heapColor, heapTitle, processOf, processTitle } from '#report/web/model/report.js';
import { dumpSpanText, spanName, timeSpanText } from '#report/web/model/span.js';
import { carrySpan, switchHeap } from '#report/web/panels/source_choice.js';
import { button, card, legend } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { largestOf, nearest } from '#report/web/ui/scale.js';
import { TimeChart } from '#report/web/ui/time_chart.js';

/** @import { Heap, Report } from '#report/web/model/report.js' */
/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Player } from '#report/web/panels/player.js' */
/** @import { Flag } from '#report/web/ui/chart_notes.js' */
/** @import { Line } from '#report/web/ui/time_chart.js' */

/** @typedef {Line & {title: string, upid: number, heap?: number}} Series */

/** @type {Record<string, string>} */
const EXITS = {
  stopped: 'stopped',
  crash: 'crashed',
  low_memory: 'killed for memory',
  out_of_memory: 'OutOfMemoryError',
};
const ALARMS = ['crash', 'low_memory', 'out_of_memory'];

/**
 * @param {Report} report
 * @returns {Series[]}
 */
function seriesOf(report) {
  const several =
    new Set(report.heaps.filter(({ dumps }) => dumps.length).map(({ upid }) => upid)).size > 1;
  const named = (/** @type {string} */ title, /** @type {number} */ upid) => ({
    title,
    upid,
    name: several ? `${title}, ${processTitle(processOf(report, upid))}` : title,
  });
  return [
    ...report.processes.flatMap(({ upid, rss }) =>
      rss
        ? {
            ...named('RSS', upid),
            color: 'var(--rss)',
            times: report.column(rss.time),
            values: report.column(rss.size),
          }
        : [],
    ),
    ...report.heaps.flatMap((heap, index) =>
      heap.dumps.length > 0
        ? {
            ...named(heapTitle(heap), heap.upid),
            heap: index,
            color: heapColor(heap),
            dots: true,
            times: heap.dumps.map(({ time }) => time),
            values: heap.dumps.map(({ size, whole }) => (whole ? size : NaN)),
          }
        : [],
    ),
  ];
}

/**
 * @param {Report} report
 * @param {Heap | undefined} heap
 * @returns {Flag[]}
 */
function flagsOf(report, heap) {
  return [
    ...report.marks.map(({ name, time }) => ({ time, label: name, kind: 'mark' })),
    ...report.processes.flatMap(({ pid, exit_time: time, exit_reason: reason }) =>
      time === null
        ? []
        : {
            time,
            label: `${pid} ${EXITS[reason ?? ''] ?? 'exited'}`,
            kind: 'exit',
            alarm: ALARMS.includes(reason ?? ''),
          },
    ),
    ...(heap?.dumps ?? []).flatMap(({ time, whole }, i) =>
      whole ? [] : { time, label: `partial dump ${i + 1}`, kind: 'partial' },
    ),
  ];
}

/**
 * @param {Report} report
 * @param {Line[]} lines
 * @param {Heap} [heap]
 */
function plotOf(report, lines, heap) {
  const gaps = report.gaps.map(({ time, duration, reason }) => ({
    from: time,
    to: time + duration,
    label: { suspend: 'suspended', link: 'no connection' }[reason] ?? 'not recorded',
  }));
  return {
    start: 0,
    end: report.duration,
    unit: 'bytes',
    lines,
    gaps,
    flags: flagsOf(report, heap),
  };
}

/**
 * It shares the axis when it can be read there.
 * @param {Scene} scene
 * @param {Series[]} others
 * @returns {Line[]}
 */
function selectionLine({ selection, tree, steps, unit, heap }, others) {
  if (!selection) return [];
  const share =
    largestOf(selection.curve) / largestOf(others.map(({ values }) => largestOf(values)));
  return [
    {
      name: tree.plan.labels[selection.label],
      color: 'var(--selected)',
      area: true,
      times: steps.times,
      values: selection.curve.map((value, i) => (heap.dumps[i]?.whole === false ? NaN : value)),
      ownUnit: unit === 'bytes' && share > 0.2 && share <= 1 ? undefined : unit,
    },
  ];
}

/**
 * The view after a click or a drag. With Shift, that chooses the base.
 * @param {Scene} scene
 * @param {number} from
 * @param {number} to
 * @param {PointerEvent} event
 */
function chooseTimes({ heap }, from, to, event) {
  const times = heap.dumps.map(({ time }) => time);
  const ofSamples = from < to ? timeSpanText(from, to) : '';
  const text =
    heap.kind === 'samples'
      ? ofSamples
      : dumpSpanText(nearest(times, from) + 1, nearest(times, to) + 1);
  return { [event.shiftKey ? 'base' : 'at']: text };
}

/**
 * The heap that a click means: that of the dot under it, or else of the lifetime at that time.
 * @param {Scene} scene
 * @param {number} time
 * @param {Line | undefined} line
 */
function heapAt({ report, heap, heapIndex }, time, line) {
  if (line && 'heap' in line) return Number(line.heap);
  const distance = (/** @type {Heap} */ { dumps }) =>
    Math.max(0, (dumps[0]?.time ?? 0) - time, time - (dumps.at(-1)?.time ?? time));
  const name = processOf(report, heap.upid).name;
  const lives = report.heaps.filter(
    (each) => each.name === heap.name && processOf(report, each.upid).name === name,
  );
  const [closest] = lives.sort((a, b) => distance(a) - distance(b));
  return distance(closest) < distance(heap) ? report.heaps.indexOf(closest) : heapIndex;
}

/**
 * The timeline of a recording that has no heap to choose from.
 * @param {Report} report
 */
export function bareTimeline(report) {
  const chart = new TimeChart('RSS over time', 200);
  const lines = seriesOf(report);
  chart.draw(plotOf(report, lines));
  return lines.length > 0 && card('timeline', 'RSS over time', chart.element).element;
}

/**
 * @param {Report} report
 * @param {Player} player
 * @param {Update} update
 * @returns {Panel}
 */
export function timelinePanel(report, player, update) {
  /** @type {Scene} */
  let scene;
  const series = seriesOf(report);
  const chart = new TimeChart('RSS and heap sizes over time', 176, {
    pick(time, line, event) {
      const index = event.shiftKey ? scene.heapIndex : heapAt(scene, time, line);
      const switched = index === scene.heapIndex ? {} : switchHeap(scene, index);
      update({
        ...switched,
        ...chooseTimes({ ...scene, heap: report.heaps[index] }, time, time, event),
      });
    },
    drag: (from, to, event) => update(chooseTimes(scene, from, to, event)),
  });
  const key = html('div', { class: 'key' });
  const { element, heading, tools } = card('timeline', 'Memory over time', chart.element);
  heading.after(key);
  element.hidden = series.length === 0;

  const drawLines = remember(
    (/** @type {number} */ heapIndex, /** @type {Scene['selection']} */ _selection) => {
      const { heap } = scene;
      // The total ever allocated would flatten every other line, so it shows only when chosen.
      const shown = series.filter(
        (line) => line.heap === heapIndex || report.heaps[line.heap ?? -1]?.kind !== 'allocations',
      );
      const selected = selectionLine(scene, shown);
      chart.draw(
        plotOf(
          report,
          [
            ...shown.map((line) => ({
              ...line,
              area: line.heap === heapIndex,
              faint: heap.upid >= 0 && line.upid !== heap.upid,
            })),
            ...selected,
          ],
          heap,
        ),
      );
      const colors = new Map(
        [...shown, ...selected.map((line) => ({ ...line, title: line.name }))].map(
          ({ title, color }) => [title, color],
        ),
      );
      fill(key, legend(Array.from(colors, ([title, color]) => [color, title])));
    },
  );

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    if (element.hidden) return;
    const { heap, span, baseSpan } = scene;
    drawLines(scene.heapIndex, scene.selection);
    chart.highlight(
      [baseSpan, span].flatMap((each) =>
        each && (each.isRange || heap.kind !== 'samples')
          ? {
              from: each.start,
              to: each.end,
              label: each === span ? spanName(each, heap) : 'base',
              kind: each === span ? '' : 'base',
            }
          : [],
      ),
    );
    const sampled = report.heaps.findIndex(({ history }) => history.time);
    const showCpu = () =>
      update({ ...switchHeap(scene, sampled), at: carrySpan(span, heap, report.heaps[sampled]) });
    refill(
      tools,
      heap.kind !== 'samples' && [
        !scene.view.at &&
          !scene.selection &&
          heap.dumps.length > 1 &&
          html('span', { class: 'hint muted' }, 'Click a dump, or drag a range'),
        sampled >= 0 &&
          button('What ran', showCpu, {
            title:
              'Draw the samples that were taken during this range, or since the dump before this one',
          }),
        ...player.controls(),
      ],
    );
  }
  return { element, render };
}
