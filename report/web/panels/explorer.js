// The flame graph's card: what it shows, the switches and filters, and its footnotes.

import { isPartial, pathText } from '#report/web/model/scene.js';
import { spanName, spanTitle } from '#report/web/model/span.js';
import { sumMarked } from '#report/web/model/weights.js';
import { filterBar } from '#report/web/panels/filters.js';
import { graphOf } from '#report/web/panels/flame.js';
import { sourceSwitches } from '#report/web/panels/source_choice.js';
import { button, card, segmented } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { formatChange, formatShare, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { FlameViewer, graphLegend } from '#report/web/viewer/viewer.js';
import { changeText, matchedText } from '#report/web/viewer/wording.js';

/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

/**
 * For a range it is the net change, though only what grew is drawn.
 * @param {Scene} scene
 */
function headline({ heap, metric, counted, format, span, baseSpan, now, before }) {
  const net = (/** @type {Scene['now']} */ side) => side.total[0] - side.shrunk;
  const isChange = span.isRange && (metric === 'live' || metric === 'retained');
  const noun = (heap.kind === 'java' ? 'object' : 'sample') + (Math.abs(net(now)) === 1 ? '' : 's');
  const sampled = heap.name === 'samples' ? noun : heap.name;
  const notes = [
    spanTitle(span, heap),
    baseSpan && before && [' · ', changeText(net(now) - net(before), format)],
    baseSpan && ` against ${spanName(baseSpan, heap)}`,
    now.shrunk > 0 && ` · ${format(now.total[0])} grew and is drawn, ${format(now.shrunk)} shrank`,
  ];
  return [
    html(
      'span',
      { id: 'total', 'data-value': now.total[0] },
      isChange ? formatChange(net(now), format) : format(net(now)),
    ),
    heap.kind === 'samples' ? ` ${sampled}` : ` ${counted ? noun : ''} ${metric}`,
    html('small', {}, ...notes),
  ];
}

/** @param {Scene} scene */
function footnotes(scene) {
  const { heap, now, format } = scene;
  const notes = [
    now.total[0] !== now.unfiltered &&
      `Filters keep ${formatShare(now.total[0], now.unfiltered)} of ${format(now.unfiltered)}`,
    heap.sampling_interval > 1 && `Sampled every ${formatSize(heap.sampling_interval)}`,
  ];
  return [
    isPartial(scene) &&
      html('span', { class: 'warning' }, 'This dump is partial, so its figures are too low.'),
    html('span', {}, notes.filter(Boolean).join(' · ')),
  ];
}

/** @param {Scene} scene */
function whyEmpty({ now, span, heap }) {
  if (now.shrunk > 0) return `Nothing grew in ${spanName(span, heap)}.`;
  if (now.unfiltered > 0) return 'No stack passes these filters.';
  return `There is nothing to draw in ${spanName(span, heap)}.`;
}

/**
 * @param {Update} update
 * @returns {Panel}
 */
export function explorerPanel(update) {
  /** @type {Scene} */
  let scene;
  const choose = (/** @type {'box' | 'zoom'} */ key) => (/** @type {Branch=} */ branch) =>
    update({ [key]: branch ? pathText(scene.tree, branch) : '', frame: '' });
  const flame = new FlameViewer({
    click: choose('box'),
    select: choose('box'),
    zoom: choose('zoom'),
  });
  const filters = filterBar(update);
  const switches = html('div', { class: 'row switches' });
  const footer = html('footer', { class: 'row' });
  const empty = html('p', { class: 'empty overlay' });
  const matched = html('output', { id: 'matched' });
  const input = html('input', {
    id: 'search',
    type: 'search',
    placeholder: 'Search',
    'aria-label': 'Search frames',
    spellcheck: 'false',
    oninput: () => update({ search: input.value, page: '1' }),
  });
  const { element, heading, tools } = card(
    'explorer',
    '',
    switches,
    filters.element,
    flame.element,
    footer,
  );
  flame.element.append(empty);
  fill(tools, html('label', { class: 'search' }, icon('search'), input, matched));

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    const { view, search, now, branches } = scene;
    const graph = graphOf(scene);
    const found = (/** @type {Scene['now']=} */ side) =>
      side && search ? sumMarked(side, search.marks) : 0;
    refill(heading, headline(scene));
    if (input.value !== view.search) input.value = view.search;
    refill(
      matched,
      search && matchedText(graph, found(now), found(scene.baseSpan && scene.before)),
    );
    refill(
      switches,
      sourceSwitches(scene, update),
      html('span', { class: 'spacer' }),
      view.zoom && button('Reset zoom', () => update({ zoom: '' })),
      segmented(
        'Order',
        [
          ['', 'Top-down'],
          ['inverted', 'Bottom-up'],
        ],
        view.inverted ? 'inverted' : '',
        (value) => update({ inverted: value !== '', zoom: '', box: '' }),
      ),
      filters.toggle(),
    );
    filters.render(scene);
    empty.hidden = branches.root.width > 0;
    refill(empty, whyEmpty(scene));
    refill(footer, graphLegend(graph), html('span', { class: 'spacer' }), footnotes(scene));
    flame.render(graph);
  }
  return { element, render };
}
