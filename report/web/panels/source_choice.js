// The switches for what is drawn: the process, the heap, the metric and the thread.

import { remember } from '#report/web/model/remember.js';
import { heapTitle, processOf, processTitle } from '#report/web/model/report.js';
import { spanText, timeSpanText } from '#report/web/model/span.js';
import { NO_SELECTION } from '#report/web/model/view.js';
import { menu, segmented } from '#report/web/ui/controls.js';
import { capitalize } from '#report/web/ui/format.js';
import { clamp, nearest } from '#report/web/ui/scale.js';

/** @import { Heap, Report, StoredHistory } from '#report/web/model/report.js' */
/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Span } from '#report/web/model/span.js' */
/** @import { View } from '#report/web/model/view.js' */
/** @import { Choice } from '#report/web/ui/controls.js' */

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
export function carrySpan(span, from, to) {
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
 * By heap, the choice that it was left with, for as long as the reader makes no other. One that is
 * carried to another heap's dumps and back may not come back the same.
 * @type {Record<'at' | 'base', Map<number, string>>}
 */
const earlierChoices = { at: new Map(), base: new Map() };

/**
 * The changes that switch to another heap, and stay at the same time if it has that time.
 * @param {Scene} scene
 * @param {number} index
 * @returns {Partial<View>}
 */
export function switchHeap({ report, heap, heapIndex, span, baseSpan, view }, index) {
  const to = report.heaps[index];
  const isSampled = to.kind === 'samples' || heap.kind === 'samples';
  const carries = isSampled || to.upid === heap.upid;
  const carry = (/** @type {'at' | 'base'} */ key, /** @type {Span | undefined} */ chosen) => {
    const byHeap = earlierChoices[key];
    if (byHeap.get(heapIndex) !== view[key]) byHeap.clear();
    const text =
      byHeap.get(index) ?? (carries && view[key] && chosen ? carrySpan(chosen, heap, to) : '');
    byHeap.set(heapIndex, view[key]).set(index, text);
    return text;
  };
  return {
    ...NO_SELECTION,
    at: carry('at', span),
    base: carry('base', baseSpan),
    heap: `${index}`,
    behaviour: '',
    suspect: '',
    focus: [],
    show_from: [],
    threads: heap.kind === 'samples' ? view.threads : `p${heap.upid}`,
  };
}

/** The weight of each thread's samples in the whole recording, by utid. */
const threadTotals = remember(
  (/** @type {Report} */ report, /** @type {StoredHistory} */ stored) => {
    const weights = report.column(stored.size);
    /** @type {Record<number, number | undefined>} */
    const totals = {};
    if (stored.thread)
      report
        .column(stored.thread)
        .forEach((utid, i) => (totals[utid] = (totals[utid] ?? 0) + weights[i]));
    return (/** @type {{utid: number}} */ { utid }) => totals[utid] ?? 0;
  },
);

/**
 * @param {Scene} scene
 * @param {Update} update
 */
function threadMenus({ report, view, heap, format }, update) {
  const totalOf = threadTotals(report, heap.history);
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
  const threadChoices = threads
    .toSorted((a, b) => totalOf(b) - totalOf(a))
    .map((each) => [
      `t${each.utid}`,
      `${each.name ?? 'thread'} (${each.tid}): ${format(totalOf(each))}`,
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
export function sourceSwitches(scene, update) {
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
