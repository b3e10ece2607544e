// What the process's memory consists of, on the axis of the timeline.

import { remember } from '#report/web/model/remember.js';
import { bandsOf, countsText, PARTS } from '#report/web/ui/breakdown.js';
import { card, legend } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';
import { TimeChart } from '#report/web/ui/time_chart.js';

/** @import { Report } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */
/** @import { Figure, Reading } from '#report/web/ui/breakdown.js' */

/** @type {Record<string, Figure>} */
const MAPPED_PARTS = {
  'Java heap': 'java_bytes',
  'Native heap': 'native_bytes',
  Graphics: 'graphics_bytes',
  'Native libraries': 'code_bytes',
  'Java code and resources': 'code_bytes',
  'Thread stacks': 'stack_bytes',
};

/**
 * ART's own smaps list only files of code, which would pass for the whole process.
 * @param {Report} report
 * @param {number} upid
 */
function readingsFromSmaps(report, upid) {
  /** @type {Map<number, Reading>} */
  const readings = new Map();
  const blank = Object.fromEntries(PARTS.map(([figure]) => [figure, null]));
  for (const { time, category, size } of report.smaps.filter((each) => each.upid === upid)) {
    const reading = readings.get(time) ?? /** @type {Reading} */ ({ ...blank, ts: time });
    for (const figure of [MAPPED_PARTS[category] ?? [], /** @type {Figure} */ ('pss_bytes')].flat())
      reading[figure] = (reading[figure] ?? 0) + size;
    readings.set(time, reading);
  }
  return [...readings.values()].filter((each) => each.java_bytes || each.native_bytes);
}

/**
 * @param {Report['breakdown'][number]} entry
 * @param {Reading} last
 */
function captionOf({ readings, explained }, last) {
  const counts = countsText(last);
  return [
    `PSS from dumpsys meminfo: ${formatSize(last.pss_bytes ?? 0)} at the end${counts && `, with ${counts}`}.`,
    ...explained.map(({ message }) => message),
    readings.every((each) => each.graphics_bytes === null) &&
      'This device does not measure graphics.',
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * @param {Report} report
 * @returns {Panel & {show(upid: number): void}}
 */
export function breakdownPanel(report) {
  const chart = new TimeChart("The parts of the process's memory over time", 150);
  const [key, caption] = [html('div', { class: 'key' }), html('p', { class: 'caption' })];
  const { element, heading } = card('breakdown', 'The whole process', chart.element, caption);
  heading.after(key);

  const show = remember((/** @type {number} */ upid) => {
    const entry = report.breakdown.find((each) => each.upid === upid);
    const last = entry?.readings.findLast((each) => each.pss_bytes !== null);
    const readings = entry && last ? entry.readings : readingsFromSmaps(report, upid);
    element.hidden = readings.length === 0;
    if (element.hidden) return;
    const lines = bandsOf(readings);
    const gaps = report.gaps.map(({ time, duration }) => ({
      from: time,
      to: time + duration,
      label: 'not recorded',
    }));
    caption.textContent =
      entry && last
        ? captionOf(entry, last)
        : 'Resident and swapped memory, from the smaps that came with the dumps.';
    chart.draw({ start: 0, end: report.duration, unit: 'bytes', lines, gaps });
    fill(key, legend(lines.toReversed().map(({ color, name }) => [color, name])));
  });
  return {
    element,
    show,
    render({ heap, span }) {
      show(heap.upid);
      if (!element.hidden) chart.highlight([{ from: span.start, to: span.end, label: '' }]);
    },
  };
}

/**
 * For a recording with no heaps.
 * @param {Report} report
 */
export function bareBreakdown(report) {
  const panel = breakdownPanel(report);
  panel.show(report.breakdown[0]?.upid ?? -1);
  return panel.element;
}
