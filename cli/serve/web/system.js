// The whole device's memory, and the pressure on it.

import { tile } from '#cli/serve/web/parts.js';
import { card, swatch } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatCount, formatShare, formatSize, SECOND } from '#report/web/ui/format.js';
import { TimeChart } from '#report/web/ui/time_chart.js';

/** @import { Counter, Monitor } from '#cli/serve/web/api.js' */

const LEAST_SPAN = 30 * SECOND;

/** @type {[counter: Counter, name: string, color: string][]} */
const SIZES = [
  ['available_bytes', 'Available', 'var(--java)'],
  ['anonymous_bytes', 'Anonymous', 'var(--native)'],
  ['page_cache_bytes', 'Page cache', 'var(--accent)'],
  ['swap_used_bytes', 'Swap', 'var(--other)'],
];

/**
 * The stretch of time in sight, and where the device was away.
 * @param {Monitor} monitor
 */
function timeline({ system, live, elapsed_ns: now }) {
  const times = system.map((sample) => sample.elapsed_ns);
  const label = 'away';
  const gaps = system.flatMap(({ follows_gap }, i) =>
    follows_gap && i > 0 ? { from: times[i - 1], to: times[i], label } : [],
  );
  const [start = now, last = now] = [times[0], times.at(-1)];
  if (!live && times.length > 0) gaps.push({ from: last, to: now, label });
  return { times, frame: { start, end: Math.max(live ? last : now, start + LEAST_SPAN), gaps } };
}

export function systemPanel() {
  const chart = new TimeChart("The device's memory over time", 168);
  const tiles = html('dl', { class: 'tiles' });
  const { element, tools } = card('system', 'System memory', chart.element);
  tools.append(tiles);

  /** @param {Monitor} monitor */
  function render(monitor) {
    const { times, frame } = timeline(monitor);
    const latest = monitor.system.at(-1);
    const known = SIZES.filter(([counter]) => typeof latest?.[counter] === 'number');
    element.hidden = !latest;
    refill(
      tiles,
      known.map(([counter, name, color]) =>
        tile([swatch(color), name], formatSize(latest?.[counter] ?? 0)),
      ),
    );
    const lines = known.map(([counter, name, color], i) => {
      const values = monitor.system.map((sample) => sample[counter] ?? NaN);
      return { name, color, times, values, area: i === 0 };
    });
    chart.draw({ ...frame, unit: 'bytes', lines });
  }
  return { element, render };
}

/** Perfetto reads the kernel's own measure from Android 15. Major faults are the next best. */
export function pressurePanel() {
  const chart = new TimeChart('Memory pressure over time', 158);
  const caption = html('p', { class: 'caption' });
  const { element, tools } = card('pressure', 'Memory pressure', chart.element, caption);

  /** @param {Monitor} monitor */
  function render(monitor) {
    const { times, frame } = timeline(monitor);
    const hasStalls = monitor.system.some((sample) => sample.stall_ns_per_s !== null);
    const values = monitor.system.map(
      (sample) => (hasStalls ? sample.stall_ns_per_s : sample.major_faults_per_s) ?? NaN,
    );
    const latest = values.findLast(Number.isFinite);
    const name = hasStalls ? 'Stalled' : 'Major faults';
    element.hidden = latest === undefined;
    refill(
      tools,
      html(
        'strong',
        { class: 'figure' },
        hasStalls ? formatShare(latest ?? 0, SECOND) : `${formatCount(latest ?? 0)}/s`,
      ),
    );
    caption.textContent = hasStalls
      ? 'Time spent waiting for memory, in each second.'
      : 'Major page faults, in each second.';
    chart.draw({
      ...frame,
      unit: hasStalls ? 'nanoseconds' : 'count',
      lines: [{ name, color: 'var(--growth)', times, values, area: true }],
    });
  }
  return { element, render };
}
