// The flame graph's card: what it shows, the switches and filters, and its footnotes.

import { heapTitle, processOf, processTitle } from '#report/web/model/report.js';
import { isPartial, pathText } from '#report/web/model/scene.js';
import { spanName, spanText, spanTitle, timeSpanText } from '#report/web/model/span.js';
import { NO_SELECTION } from '#report/web/model/view.js';
import { sumMarked } from '#report/web/model/weights.js';
import { filterBar } from '#report/web/panels/filters.js';
import { graphOf } from '#report/web/panels/flame.js';
import { button, card, menu, segmented } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { capitalize, formatShare, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { clamp, nearest } from '#report/web/ui/scale.js';
import { FlameViewer, graphLegend } from '#report/web/viewer/viewer.js';
import { changeText, matchedText } from '#report/web/viewer/wording.js';

/** @import { Heap } from '#report/web/model/report.js' */
/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Span } from '#report/web/model/span.js' */
/** @import { View } from '#report/web/model/view.js' */
/** @import { Choice } from '#report/web/ui/controls.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

/** @type {Record<string, string>} */
const METRIC_HINTS = {
  live: 'Not yet freed. For Java: reachable, by the shortest path from a root',
  allocated: 'Everything that was allocated, freed or not',
  retained: 'What would be freed with each object: the dominator tree',
};

/**
 * The same stretch of time in another heap. A dump stands for the samples since the one before it.
 * @param {Span} span
 * @param {Heap} from
 * @param {Heap} to
 */
function carrySpan(span, from, to) {
  if (from.kind === 'samples' && !span.isRange) return '';
  if (to.kind === 'samples') {
    if (from.kind === 'samples') return spanText(span, from);
    return timeSpanText(span.isRange ? span.start : (from.dumps[span.to - 2]?.time ?? 0), span.end);
  }
  const numberAt = (/** @type {number} */ time) =>
    nearest(
      to.dumps.map((dump) => dump.time),
      time,
    ) + 1;
  const last = numberAt(span.end);
  return span.isRange ? `${clamp(numberAt(span.start), 0, last - 1)}..${last}` : `${last}`;
}

/**
 * The changes that switch to another heap, and stay at the same time if it has that time.
 * @param {Scene} scene
 * @param {number} index
 * @returns {Partial<View>}
 */
export function switchHeap({ report, heap, span, baseSpan, view }, index) {
  const to = report.heaps[index];
  const isSampled = to.kind === 'samples' || heap.kind === 'samples';
  const carries = isSampled || to.upid === heap.upid;
  return {
    ...NO_SELECTION,
    heap: `${index}`,
    behaviour: '',
    focus: [],
    show_from: [],
    at: carries && view.at ? carrySpan(span, heap, to) : '',
    base: carries && baseSpan ? carrySpan(baseSpan, heap, to) : '',
    threads: heap.kind === 'samples' ? view.threads : `p${heap.upid}`,
  };
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
function threadMenus({ report, view }, update) {
  const thread = report.threads.find(({ utid }) => view.threads === `t${utid}`);
  const process = thread ? `p${thread.upid}` : view.threads;
  const sampled = report.processes.filter(({ upid }) =>
    report.threads.some((each) => each.upid === upid),
  );
  const ofProcess = report.threads.filter(({ upid }) => process === `p${upid}`);
  const threads = ofProcess.length > 0 ? ofProcess : report.threads;
  /** @type {Choice[]} */
  const processChoices = sampled.map((each) => [`p${each.upid}`, processTitle(each)]);
  /** @type {Choice[]} */
  const threadChoices = threads.map(({ utid, tid, name }) => [
    `t${utid}`,
    `${name ?? 'thread'} (${tid})`,
  ]);
  const choose = (/** @type {string} */ value) => update({ threads: value });
  return [
    sampled.length > 1 &&
      menu('Process', [['', 'All processes'], ...processChoices], process, choose),
    report.threads.length > 1 &&
      menu('Thread', [[process, 'All threads'], ...threadChoices], view.threads, choose),
  ];
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
function sourceSwitches(scene, update) {
  const { report, heap, heapIndex, metric, counted, view } = scene;
  const dumped = [
    ...new Set(report.heaps.filter(({ dumps }) => dumps.length > 0).map(({ upid }) => upid)),
  ];
  const sampledUpid = dumped.find((each) => view.threads === `p${each}`);
  const upid =
    heap.kind === 'samples' ? (sampledUpid ?? report.heaps[report.default_heap].upid) : heap.upid;
  const chooseProcess = (/** @type {string} */ value) => {
    const heaps = report.heaps.filter((each) => each.upid === Number(value));
    update(
      switchHeap(
        scene,
        report.heaps.indexOf(heaps.find(({ name }) => name === heap.name) ?? heaps[0]),
      ),
    );
  };
  /** @type {Choice[]} */
  const processes = dumped.map((each) => [`${each}`, processTitle(processOf(report, each))]);
  /** @type {Choice[]} */
  const heaps = report.heaps.flatMap((each, index) =>
    each.upid === upid || each.kind === 'samples'
      ? [[`${index}`, heapTitle(each).replace(/ heap$/, '')]]
      : [],
  );
  /** @type {Choice[]} */
  const metrics = heap.metrics.map((name) => [name, capitalize(name), METRIC_HINTS[name]]);

  return [
    heap.kind !== 'samples' && menu('Process', processes, `${upid}`, chooseProcess),
    (heaps.length > 4 ? menu : segmented)('Heap', heaps, `${heapIndex}`, (value) =>
      update(switchHeap(scene, Number(value))),
    ),
    segmented('Metric', metrics, metric, (value) => update({ metric: value, page: '1' })),
    ...(heap.kind === 'samples'
      ? threadMenus(scene, update)
      : [
          segmented(
            'Unit',
            [
              ['', 'Bytes'],
              ['count', 'Count'],
            ],
            counted ? 'count' : '',
            (value) => update({ count: value !== '' }),
          ),
        ]),
  ];
}

/** @param {Scene} scene */
function headline({ heap, metric, counted, format, span, baseSpan, now, before }) {
  const noun = heap.kind === 'java' ? 'objects' : 'samples';
  const grew = span.isRange && (metric === 'live' || metric === 'retained');
  const what =
    heap.kind === 'samples' ? heap.name : `${counted ? noun : ''} ${grew ? 'more ' : ''}${metric}`;
  return [
    html('span', { id: 'total', 'data-value': now.total[0] }, format(now.total[0])),
    ` ${what}`,
    html(
      'small',
      {},
      spanTitle(span, heap),
      baseSpan &&
        before && [
          ' · ',
          changeText(now.total[0] - before.total[0], format),
          ` against ${spanName(baseSpan, heap)}`,
        ],
    ),
  ];
}

/** @param {Scene} scene */
function footnotes(scene) {
  const { heap, now, format } = scene;
  const notes = [
    now.total[0] !== now.unfiltered &&
      `Filters keep ${formatShare(now.total[0], now.unfiltered)} of ${format(now.unfiltered)}`,
    now.shrunk > 0 && `Stacks that shrank, by ${format(now.shrunk)} in all, are not drawn`,
    heap.sampling_interval > 1 && `Sampled every ${formatSize(heap.sampling_interval)}`,
  ];
  return [
    isPartial(scene) &&
      html('span', { class: 'warning' }, 'This dump is partial, so its figures are too low.'),
    html('span', {}, notes.filter(Boolean).join(' · ')),
  ];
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
    refill(
      empty,
      now.unfiltered > 0
        ? 'No stack passes these filters.'
        : `There is nothing to draw in ${spanName(scene.span, scene.heap)}.`,
    );
    refill(footer, graphLegend(graph), html('span', { class: 'spacer' }), footnotes(scene));
    flame.render(graph);
  }
  return { element, render };
}
