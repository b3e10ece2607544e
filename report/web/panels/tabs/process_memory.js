// What a process holds beyond its stacks: its mappings by category, and its largest bitmaps.

import { meter } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';
import { formatCount, formatDuration, formatShare, formatSize } from '#report/web/ui/format.js';
import { nearest } from '#report/web/ui/scale.js';
import { sparkline } from '#report/web/ui/sparkline.js';
import { dataTable } from '#report/web/ui/table.js';
import { changeText } from '#report/web/viewer/wording.js';

/** @import { Scene } from '#report/web/model/scene.js' */
/** @import { Tab } from '#report/web/panels/tabs.js' */

/** @param {Scene} scene */
function mappingsTable({ report, heap, span, baseSpan }) {
  const entries = report.smaps.filter(({ upid }) => upid === heap.upid);
  const times = [...new Set(entries.map(({ time }) => time))];
  const [now, before] = [
    nearest(times, span.end),
    nearest(times, baseSpan?.end ?? (span.isRange ? span.start : 0)),
  ];
  const rows = [...new Set(entries.map(({ category }) => category))]
    .map((category) => {
      const sizes = new Map(
        entries
          .filter((entry) => entry.category === category)
          .map(({ time, size }) => [time, size]),
      );
      return { category, sizes: times.map((time) => sizes.get(time) ?? 0) };
    })
    .sort((a, b) => b.sizes[now] - a.sizes[now]);
  const total = rows.reduce((sum, { sizes }) => sum + sizes[now], 0);

  return [
    dataTable({
      rows,
      columns: [
        { key: 'name', title: 'Category', cell: ({ category }) => category },
        { key: 'size', title: 'Size', numeric: true, cell: ({ sizes }) => formatSize(sizes[now]) },
        {
          key: 'share',
          title: '',
          cell: ({ sizes }) => [
            meter(sizes[now] / (total || 1)),
            html('span', { class: 'muted' }, formatShare(sizes[now], total)),
          ],
        },
        {
          key: 'change',
          title: 'Change',
          numeric: true,
          cell: ({ sizes }) => changeText(sizes[now] - sizes[before], formatSize),
        },
        {
          key: 'curve',
          title: 'Over time',
          cell: ({ sizes }) => sparkline(sizes, { width: 112, marked: now }),
        },
      ],
    }),
    html(
      'p',
      { class: 'caption' },
      `Resident and swapped memory from smaps at ${formatDuration(times[now])}, and its change since ${formatDuration(times[before])}.`,
    ),
  ];
}

/** @param {Scene} scene */
function bitmapsTable({ report, heap, span }) {
  const dumps =
    report.heaps.find(({ upid, kind }) => upid === heap.upid && kind === 'java')?.dumps ?? [];
  const number =
    nearest(
      dumps.map(({ time }) => time),
      span.end,
    ) + 1;
  return [
    dataTable({
      rows: report.bitmaps.filter(({ upid, dump }) => upid === heap.upid && dump === number),
      empty: 'No bitmap is reachable in this dump.',
      columns: [
        {
          key: 'name',
          title: 'Pixels',
          cell: ({ width, height }) => (width && height ? `${width} × ${height}` : 'unknown'),
        },
        { key: 'each', title: 'Each', numeric: true, cell: ({ size }) => formatSize(size) },
        { key: 'count', title: 'Bitmaps', numeric: true, cell: ({ count }) => formatCount(count) },
        {
          key: 'total',
          title: 'Total',
          numeric: true,
          cell: ({ size, count }) => formatSize(size * count),
        },
      ],
    }),
    html(
      'p',
      { class: 'caption' },
      `The largest reachable bitmaps in Java dump ${number}, with their native memory.`,
    ),
  ];
}

/** @returns {Tab[]} */
export function processMemoryTabs() {
  return /** @type {const} */ ([
    ['smaps', 'Mappings', mappingsTable],
    ['bitmaps', 'Bitmaps', bitmapsTable],
  ]).map(([key, title, content]) => {
    const element = html('div');
    return {
      key,
      title,
      element,
      render: (scene) => fill(element, content(scene)),
      suits: ({ report, heap }) => report[key].some(({ upid }) => upid === heap.upid),
    };
  });
}
