// What changed since the baseline: totals, owners, dead objects, and a differential flame graph.

import { holdersOf } from '#report/web/panels/dead.js';
import { button, card, segmented } from '#report/web/ui/controls.js';
import { breakable, html, refill } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';
import { withoutPackage } from '#report/web/ui/marked_path.js';
import { changeFigure, ownerList } from '#report/web/ui/owner_list.js';
import { FixedGraph } from '#report/web/viewer/fixed.js';
import { FlameViewer, graphLegend } from '#report/web/viewer/viewer.js';

/** @import { Changes, DeadLeak, Report } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

const titleOf = (/** @type {string} */ heap) => (heap === 'java' ? 'Java heap' : 'Native heap');

/** @param {Changes['heaps'][number]} heap */
function heapPart({ name, size, base_size: base, owners }) {
  return html(
    'div',
    { 'data-heap': name },
    html(
      'h3',
      {},
      `${titleOf(name)} `,
      changeFigure(size - base),
      html('small', { class: 'muted' }, ` from ${formatSize(base)} to ${formatSize(size)}`),
    ),
    ownerList(owners),
  );
}

/** @param {NonNullable<Changes['dead']>} dead */
function deadPart({ now, before }) {
  /** @type {(leak: DeadLeak, state: string, tone: string) => HTMLElement} */
  const item = (leak, state, tone) =>
    html(
      'li',
      { title: leak.class },
      html('strong', { class: tone }, `${state} `),
      breakable(withoutPackage(leak.class)),
      html('span', { class: 'muted' }, ' held by ', breakable(holdersOf(leak))),
    );
  const items = [
    ...now.filter((leak) => !leak.in_both).map((leak) => item(leak, 'New', 'growth')),
    ...before.filter((leak) => !leak.in_both).map((leak) => item(leak, 'Gone', 'shrinkage')),
    ...now.filter((leak) => leak.in_both).map((leak) => item(leak, 'Known', 'muted')),
  ];
  return html(
    'div',
    {},
    html('h3', {}, 'Dead objects'),
    items.length > 0
      ? html('ul', { class: 'stack' }, items)
      : html('p', { class: 'muted' }, 'None in either.'),
  );
}

/** @param {Changes['heaps']} heaps */
function differenceGraph(heaps) {
  const graphs = new Map(heaps.map(({ name, graph }) => [name, new FixedGraph(graph)]));
  let [[chosen, fixed]] = graphs;
  let zoomed = fixed.root;
  /** @type {Branch | undefined} */
  let selected;
  const zoom = (/** @type {Branch | undefined} */ branch) => {
    [zoomed, selected] = [branch ?? zoomed, undefined];
    render();
  };
  const select = (/** @type {Branch | undefined} */ branch) => {
    selected = branch;
    render();
  };
  const choose = (/** @type {string} */ name) => {
    [chosen, fixed] = [name, graphs.get(name) ?? fixed];
    zoom(fixed.root);
  };
  const viewer = new FlameViewer({ click: zoom, select, zoom });
  const controls = html('div', { class: 'row switches' });
  function render() {
    const graph = fixed.view(zoomed, selected);
    const choices = heaps.map(
      ({ name }) => /** @type {[string, string]} */ ([name, titleOf(name)]),
    );
    refill(
      controls,
      segmented('Heap that changed', choices, chosen, choose),
      graphLegend(graph),
      html('span', { class: 'spacer' }),
      button('Show all', () => zoom(fixed.root), { disabled: zoomed === fixed.root }),
    );
    viewer.render(graph);
  }
  return { element: html('div', {}, controls, viewer.element), render };
}

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function changesPanel({ changes }) {
  if (!changes) return { element: html('div', { hidden: true }), render() {} };
  const { input, whole, heaps, dead } = changes;
  const graph = heaps.length > 0 ? differenceGraph(heaps) : undefined;
  const { element, tools } = card(
    'changes',
    `What changed since ${input}`,
    !whole && html('p', { class: 'warning' }, `${input} lost data, so this may be wrong.`),
    !graph && html('p', { class: 'warning' }, 'The two have no heap with whole dumps in common.'),
    html('div', { class: 'parts' }, heaps.map(heapPart), dead && deadPart(dead)),
    graph?.element,
  );
  tools.append(html('span', { class: 'muted' }, 'last dump against last dump'));
  return { element, render: () => graph?.render() };
}
