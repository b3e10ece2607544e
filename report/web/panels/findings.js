// What keeps growing, each a link to its flame graph.

import { remember } from '#report/web/model/remember.js';
import { heapColor, heapTitle, processOf, processTitle } from '#report/web/model/report.js';
import { listedFindings } from '#report/web/model/suspect.js';
import { DEFAULT_VIEW, viewFragment } from '#report/web/model/view.js';
import { card } from '#report/web/ui/controls.js';
import { assign, breakable, html } from '#report/web/ui/dom.js';
import { formatChange, formatOf, formatPlural, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { sparkline } from '#report/web/ui/sparkline.js';

/** @import { Finding, Report } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */

/**
 * The view of a finding: only its stacks, at the dump up to which it grew, with it selected.
 * @param {Report} report
 * @param {Finding} finding
 */
function viewOf(report, finding) {
  const { heap, path, named, to_dump: last } = finding;
  const frame = report.frames.findIndex(({ short_name }) => short_name === path[named].name);
  return {
    ...DEFAULT_VIEW,
    heap: `${heap}`,
    at: last < report.heaps[heap].dumps.length ? `${last}` : '',
    suspect: `${listedFindings(report).indexOf(finding)}`,
    frame: frame < 0 ? '' : frame.toString(36),
  };
}

/**
 * @param {Report} report
 * @param {Finding} finding
 * @param {boolean} growing
 */
function findingItem(report, finding, growing) {
  const { name, holder, path, named, instances, growth, rate, sizes } = finding;
  const heap = report.heaps[finding.heap];
  const site = report.sites[path[named]?.site];
  const several = report.heaps.some(({ upid, dumps }) => upid !== heap.upid && dumps.length > 0);
  const details = [
    path.length > 0 ? heapTitle(heap) : 'Outside the heaps',
    several && processTitle(processOf(report, heap.upid)),
    instances > 0 && formatPlural(instances, 'instance'),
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

/** @param {Report['findings']['parts'][number]} part */
function partItem({ name, unit, growth, values, advice }) {
  return html(
    'div',
    { class: 'finding' },
    html('strong', {}, `The process's ${name === 'fds' ? 'file descriptors' : name}`),
    html('span', { class: 'muted' }, advice),
    html('span', { class: 'figure growth' }, formatChange(growth, formatOf(unit))),
    html('span', { class: 'muted' }, sparkline(values, { width: 104, height: 26 })),
  );
}

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function findingsPanel(report) {
  const { conclusive, suspects, levelled, unexplained, parts } = report.findings;
  const items = [...suspects, ...unexplained, ...levelled].map((finding) => ({
    finding,
    element: findingItem(report, finding, !levelled.includes(finding)),
    view: finding.path.length > 0 && viewOf(report, finding),
  }));
  const elementsOf = (/** @type {Finding[]} */ list) =>
    items.flatMap(({ finding, element }) => (list.includes(finding) ? element : []));
  const growing = [...elementsOf([...suspects, ...unexplained]), ...parts.map(partItem)];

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

  /** @type {(theme: string, chosen: Finding | undefined) => void} */
  const link = remember((theme, chosen) => {
    for (const { element: item, view, finding } of items) {
      if (!view) continue;
      const isCurrent = finding === chosen;
      assign(item, { href: viewFragment({ ...view, theme }), 'aria-current': String(isCurrent) });
    }
  });
  return { element, render: ({ view, finding }) => link(view.theme, finding) };
}
