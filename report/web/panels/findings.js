// What keeps growing, each a link to its flame graph.

import { escapePattern } from '#report/web/model/pattern.js';
import { remember } from '#report/web/model/remember.js';
import { heapColor, heapTitle, processOf, processTitle } from '#report/web/model/report.js';
import { DEFAULT_VIEW, viewFragment } from '#report/web/model/view.js';
import { card } from '#report/web/ui/controls.js';
import { assign, breakable, html } from '#report/web/ui/dom.js';
import { formatChange, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { sparkline } from '#report/web/ui/sparkline.js';

/** @import { Finding, Report } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */

/** The frames' names, and a text that has each of them once. */
const namesOf = remember((/** @type {Report['frames']} */ frames) => {
  const names = frames.map(({ short_name }) => short_name);
  return { names, text: [...new Set(names)].join('\n') };
});

/**
 * The view of a finding: only its stacks, at the last dump judged, with it selected.
 * @param {Report} report
 * @param {Finding} finding
 */
function viewOf({ frames, heaps }, { heap, path, named, last_dump: last }) {
  const name = path[named].name;
  const { names, text } = namesOf(frames);
  const frame = names.indexOf(name);
  const isAmbiguous = text.includes(name, frame < 0 ? 0 : text.indexOf(name) + 1);
  return {
    ...DEFAULT_VIEW,
    heap: `${heap}`,
    at: last < heaps[heap].dumps.length ? `${last}` : '',
    focus: [isAmbiguous ? `^${escapePattern(name)}$` : name],
    frame: frame < 0 ? '' : frame.toString(36),
  };
}

/**
 * @param {Report} report
 * @param {Finding} finding
 * @param {boolean} growing
 */
function findingItem(report, finding, growing) {
  const { name, holder, path, named, growth, rate, sizes } = finding;
  const heap = report.heaps[finding.heap];
  const site = report.sites[path[named]?.site];
  const several = report.heaps.some(({ upid, dumps }) => upid !== heap.upid && dumps.length > 0);
  const details = [
    path.length > 0 ? heapTitle(heap) : 'Outside the heaps',
    several && processTitle(processOf(report, heap.upid)),
    holder && holder !== name ? `held by ${holder}` : site?.title,
  ];
  return html(
    path.length > 0 ? 'a' : 'div',
    { class: 'finding' },
    html('strong', {}, breakable(name)),
    html('span', { class: 'muted' }, breakable(details.filter(Boolean).join(' · '))),
    html(
      'span',
      { class: 'figure' },
      html('span', { class: growing && 'growth' }, formatChange(growth, formatSize)),
      growing && html('span', { class: 'muted' }, rate),
    ),
    html(
      'span',
      { style: `color: ${heapColor(heap)}` },
      sparkline(sizes, { width: 104, height: 26 }),
    ),
  );
}

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function findingsPanel(report) {
  const { conclusive, suspects, levelled, unexplained } = report.findings;
  const items = [...suspects, ...unexplained, ...levelled].map((finding) => ({
    finding,
    element: findingItem(report, finding, !levelled.includes(finding)),
    view: finding.path.length > 0 && viewOf(report, finding),
  }));
  const elementsOf = (/** @type {Finding[]} */ list) =>
    items.flatMap(({ finding, element }) => (list.includes(finding) ? element : []));
  const growing = elementsOf([...suspects, ...unexplained]);

  const { element, heading } = card(
    'findings',
    'Suspects',
    growing.length > 0 && html('div', { class: 'findings' }, growing),
    conclusive &&
      suspects.length === 0 &&
      html('p', { class: 'verdict' }, icon('check'), 'Nothing in the heaps keeps growing.'),
    !conclusive &&
      html(
        'p',
        { class: 'muted' },
        'Not every heap could be judged. That takes five whole dumps of a heap that records its frees.',
      ),
    levelled.length > 0 &&
      html(
        'details',
        {},
        html('summary', {}, `${levelled.length} grew and levelled off`),
        html('div', { class: 'findings' }, elementsOf(levelled)),
      ),
  );
  if (suspects.length > 0) heading.append(html('span', { class: 'badge' }, `${suspects.length}`));
  element.hidden = report.heaps.every(({ dumps }) => dumps.length === 0);

  /** @type {(theme: string, focus: string | undefined, heapIndex: number) => void} */
  const link = remember((theme, focus, heapIndex) => {
    for (const { element: item, view, finding } of items) {
      if (!view) continue;
      const isCurrent = finding.heap === heapIndex && focus === view.focus[0];
      assign(item, { href: viewFragment({ ...view, theme }), 'aria-current': String(isCurrent) });
    }
  });
  return { element, render: ({ view, heapIndex }) => link(view.theme, view.focus[0], heapIndex) };
}
