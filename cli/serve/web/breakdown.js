// What the chosen process's memory consists of, read for as long as it is in sight.

import { ask } from '#cli/serve/web/api.js';
import { failureNote } from '#cli/serve/web/parts.js';
import { bandsOf, countsText } from '#report/web/ui/breakdown.js';
import { card, iconButton, legend } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';
import { formatSize, MILLISECOND, SECOND } from '#report/web/ui/format.js';
import { TimeChart } from '#report/web/ui/time_chart.js';

/** @import { Process } from '#cli/serve/web/api.js' */
/** @import { Reading } from '#report/web/ui/breakdown.js' */

const PERIOD_MS = 3000;
const MOST_READINGS = 200;

export function liveBreakdownPanel() {
  const chart = new TimeChart("The parts of the process's memory", 170);
  const [key, caption] = [html('div'), html('div', { class: 'caption' })];
  const { element, heading, tools } = card('breakdown', '', key, chart.element, caption);
  let round = 0;

  /** @param {Reading[]} all */
  function draw(all) {
    // A device that never gives graphics any size does not measure them.
    const hasGraphics = all.some((each) => each.graphics_bytes);
    const readings = hasGraphics ? all : all.map((each) => ({ ...each, graphics_bytes: null }));
    const [first, last] = [readings[0], readings[readings.length - 1]];
    const lines = bandsOf(readings);
    chart.draw({
      start: first.ts,
      end: Math.max(last.ts, first.ts + 30 * SECOND),
      unit: 'bytes',
      lines,
    });
    fill(
      key,
      legend(
        lines
          .toReversed()
          .map(({ color, name, band }) => [
            color,
            `${name} ${formatSize(band[band.length - 1] || 0)}`,
          ]),
      ),
    );
    return [`${formatSize(last.pss_bytes ?? 0)} of PSS`, countsText(last)]
      .filter(Boolean)
      .join(', ');
  }

  /** @param {Pick<Process, 'name' | 'pid'>} [process] */
  async function choose(process) {
    const [own, start] = [++round, performance.now()];
    /** @type {Reading[]} */
    let readings = [];
    element.hidden = !process;
    if (!process) return;
    heading.textContent = `${process.name} (${process.pid})`;
    chart.draw({ start: 0, end: 30 * SECOND, unit: 'bytes', lines: [] });
    fill(key);
    while (own === round) {
      if (element.offsetParent && !document.hidden) {
        const { value, failure } = await ask(`api/breakdown?pid=${process.pid}`);
        if (own !== round) return;
        if (value?.pss_bytes)
          readings = [
            ...readings.slice(-MOST_READINGS),
            { ...value, ts: (performance.now() - start) * MILLISECOND },
          ];
        fill(
          caption,
          value?.pss_bytes
            ? draw(readings)
            : (failureNote(failure) ?? 'dumpsys meminfo could not be read.'),
        );
      }
      await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
    }
  }
  tools.append(iconButton('close', 'Close the breakdown', () => choose()));
  element.hidden = true;
  return { element, choose };
}
