// The table of functions or classes, with what each holds, its change and its curve.

import { remember } from '#report/web/model/remember.js';
import { heapColor } from '#report/web/model/report.js';
import { nodeOfLabel } from '#report/web/model/scene.js';
import { spanName } from '#report/web/model/span.js';
import { indexesOfLargest, peaksOf } from '#report/web/model/sums.js';
import { currentStep } from '#report/web/panels/lookups.js';
import { button, meter, segmented, swatch } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatCount, formatShare } from '#report/web/ui/format.js';
import { sparkline } from '#report/web/ui/sparkline.js';
import { dataTable } from '#report/web/ui/table.js';
import { changeText } from '#report/web/viewer/wording.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Tab } from '#report/web/panels/tabs.js' */
/** @import { Column } from '#report/web/ui/table.js' */

const PAGE_SIZE = 12;
const PREPARED_ROWS = 96;

/** Works out the curves of the labels that are ever hot, so that few steps in time have to. */
const prepareHotCurves = remember(
  (/** @type {Scene['source']} */ source, /** @type {Int32Array} */ charged) => {
    const { tree, changeLog, steps, curves } = source;
    const labels = tree.nodeOfStack.map((node) => (node < 0 ? -1 : tree.label[charged[node]]));
    const { peak } = peaksOf(changeLog, steps, labels, tree.plan.labels.length);
    curves.prepare(indexesOfLargest(peak, PREPARED_ROWS));
  },
);

/**
 * The labels to list.
 * @param {Scene} scene
 */
function rowsOf(scene) {
  const { tree, sums, sumsBefore, search, view } = scene;
  const { frames, origin } = tree.plan;
  const isApp = (/** @type {number} */ label) =>
    origin[label] === 'app' ||
    (origin[label] === 'mixed' && frames[tree.frame[nodeOfLabel(scene, label)]].origin === 'app');
  const before = sumsBefore ?? sums;
  const rows = [];
  for (let label = 0; label < sums.total.length; label++) {
    if (sums.total[label] === 0 && before.total[label] === 0) continue;
    const isCharged = sums.self[label] > 0 || before.self[label] > 0;
    if (search ? search.hits[label] : view.rows === 'all' || isCharged || isApp(label))
      rows.push(label);
  }
  return rows;
}

/**
 * @param {Scene} scene
 * @param {number} label
 */
function nameCell(scene, label) {
  const { tree, report } = scene;
  const node = nodeOfLabel(scene, label);
  const frame = tree.plan.frames[tree.frame[node]];
  const site = report.sites[tree.site[node]];
  const [name, place] = [tree.plan.labels[label], site?.title ?? frame.library];
  // The row takes the click. The button is how the keyboard gets to it.
  const pick = button('', () => {}, {
    class: 'plain clipped',
    'data-key': `row ${label}`,
    title: tree.plan.grouped ? name : frame.name,
  });
  pick.append(
    swatch(frame.color),
    name,
    html('span', { class: 'muted place' }, !tree.plan.grouped && !name.startsWith(place) && place),
  );
  return pick;
}

/**
 * @param {Scene} scene
 * @returns {Column<number>[]}
 */
function columnsOf(scene) {
  const { sums, sumsBefore, beforeSpan, format, now, heap, tree, curves, steps, view } = scene;
  const { instances } = scene;
  const change = (/** @type {number} */ label) =>
    sums.total[label] - (sumsBefore?.total[label] ?? 0);
  const selfThenTotal = (/** @type {number} */ label) => sums.self[label] || -1 / sums.total[label];
  /** @type {(Column<number> | false | undefined)[]} */
  const columns = [
    {
      key: 'name',
      title: heap.kind === 'java' ? 'Class' : 'Function',
      value: (label) => tree.plan.labels[label],
      cell: (label) => nameCell(scene, label),
    },
    instances && {
      key: 'instances',
      title: 'Instances',
      numeric: true,
      value: (label) => instances[label],
      cell: (label) => formatCount(instances[label]),
    },
    {
      key: 'self',
      title: 'Self',
      numeric: true,
      value: selfThenTotal,
      cell: (label) => format(sums.self[label]),
      hint:
        view.rows === 'all'
          ? 'Its own, with that of the allocators it calls'
          : 'Its own, with that of the system code under it',
    },
    {
      key: 'share',
      title: '',
      cell: (label) => [
        meter(sums.self[label] / (now.total[0] || 1)),
        html('span', { class: 'muted' }, formatShare(sums.self[label], now.total[0])),
      ],
    },
    {
      key: 'total',
      title: 'Total',
      numeric: true,
      value: (label) => sums.total[label],
      cell: (label) => format(sums.total[label]),
      hint: 'With everything under it',
    },
    beforeSpan && {
      key: 'change',
      title: 'Change',
      numeric: true,
      value: change,
      cell: (label) => changeText(change(label), format),
      hint: `Of the total, against ${spanName(beforeSpan, heap)}`,
    },
    steps.ends.length > 1 && {
      key: 'curve',
      title: 'Total over time',
      cell: (label) =>
        html(
          'span',
          { style: `color: ${heapColor(heap)}` },
          sparkline(curves.of(label), { width: 112, marked: currentStep(scene) }),
        ),
    },
  ];
  return columns.filter((column) => !!column);
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
export function ownerSwitch({ view }, update) {
  return segmented(
    'Charge to',
    [
      ['', 'App code', 'Put each stack down to its innermost frame of the app'],
      ['all', 'All frames', 'Put each stack down to its innermost frame that is no allocator'],
    ],
    view.rows,
    (rows) => update({ rows, page: '1' }),
  );
}

/**
 * @param {Update} update
 * @returns {Tab}
 */
export function hotSpotsTab(update) {
  const element = html('div');

  /** @param {Scene} scene */
  function render(scene) {
    const { view, selection, tree } = scene;
    prepareHotCurves(scene.source, scene.charged);
    refill(
      element,
      dataTable({
        columns: columnsOf(scene),
        rows: rowsOf(scene),
        sort: view.sort,
        page: Number(view.page) || 1,
        pageSize: PAGE_SIZE,
        empty: view.search ? 'No frame matches the search.' : 'There is nothing to list.',
        change: ({ sort, page }) => update({ sort, page: `${page}` }),
        prepare: (labels) => scene.curves.prepare(labels),
        rowAttributes: (label) => ({
          class: label === selection?.label ? 'choosable selected' : 'choosable',
          onclick: () =>
            update({ box: '', frame: tree.frame[nodeOfLabel(scene, label)].toString(36) }),
        }),
      }),
    );
  }
  return {
    key: 'hot-spots',
    title: 'Hot spots',
    element,
    render,
    suits: () => true,
    tools: (scene) => ownerSwitch(scene, update),
  };
}
