// From a view to what the panels draw. Each stage is remembered, so a change costs only the stages
// that follow from it:
//
//     heap -> history -> change log (metric, threads, stacks)    -> weights (span) -> branches
//                     -> tree (filters) ----------------------------^

import { Branches, markLabel, markPath } from '#report/web/model/branches.js';
import { planFilter } from '#report/web/model/filter.js';
import { RangeSums, loadHistory, loadChangeLog, stepsOf } from '#report/web/model/history.js';
import { frameMatches, searchMatcher } from '#report/web/model/pattern.js';
import { remember } from '#report/web/model/remember.js';
import { parseSpan } from '#report/web/model/span.js';
import { chosenFinding, stacksOfFinding } from '#report/web/model/suspect.js';
import { curvesOf, LabelCurves, sumByLabel, sumOwnByLabel } from '#report/web/model/sums.js';
import { buildTree, markStacks } from '#report/web/model/tree.js';
import { heaviestOf, WeightCache } from '#report/web/model/weights.js';
import { formatOf } from '#report/web/ui/format.js';
import { lineOf } from '#report/web/viewer/graph.js';

/** @import { ChangeLog, Steps } from '#report/web/model/history.js' */
/** @import { Report } from '#report/web/model/report.js' */
/** @import { Span } from '#report/web/model/span.js' */
/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { View } from '#report/web/model/view.js' */
/** @import { Weights } from '#report/web/model/weights.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

/**
 * @typedef {ReturnType<typeof buildScene>} Scene
 * @typedef {ReturnType<WeightCache['weigh']>} Weighing
 * @typedef {(changes: Partial<View>) => void} Update
 * @typedef {{element: HTMLElement, render: (scene: Scene) => void}} Panel
 */

/** A stage that weighs a span, and keeps its sums for the next. */
function weighingStage() {
  const cacheOf = remember((/** @type {Tree} */ tree) => new WeightCache(tree));
  const rangeSumsOf = remember(
    (/** @type {ChangeLog} */ changeLog, /** @type {number} */ count) =>
      new RangeSums(changeLog, count),
  );
  /** @type {(tree: Tree, changeLog: ChangeLog, from: number, to: number) => Weighing} */
  const weighRun = (tree, changeLog, from, to) =>
    cacheOf(tree).weigh(rangeSumsOf(changeLog, tree.nodeOfStack.length).moveTo(from, to));
  const remembered = remember(weighRun);
  return (/** @type {Tree} */ tree, /** @type {ChangeLog} */ changeLog, /** @type {Span} */ span) =>
    remembered(tree, changeLog, span.firstEntry, span.endEntry);
}

/**
 * @param {Report} report
 * @param {string} choice "p" and a upid, or "t" and a utid
 */
function chooseThreads({ threads }, choice) {
  const chosen = threads.filter(({ upid, utid }) => choice === `p${upid}` || choice === `t${utid}`);
  return chosen.length > 0 ? new Set(chosen.map(({ utid }) => utid)) : undefined;
}

/**
 * @param {Tree} tree
 * @param {string} text
 */
function search(tree, text) {
  const { frames, label, labels, grouped } = tree.plan;
  const test = searchMatcher(text);
  const hits = Int32Array.from(labels.map(test), Number);
  if (!grouped)
    frames.forEach((frame, i) => (hits[label[i]] ||= Number(frameMatches(frame, test))));
  return { hits, marks: markStacks(tree, hits) };
}

/**
 * The labels of a path, as a view has it.
 * @param {Tree} tree
 * @param {string} text
 */
export function parsePath({ plan }, text) {
  const path = text ? text.split('.').map((frame) => plan.label[parseInt(frame, 36)]) : [];
  return path.every((label) => label !== undefined) ? path : [];
}

/**
 * @param {Tree} tree
 * @param {Branch} branch
 */
export function pathText(tree, branch) {
  return lineOf(branch)
    .map(({ node }) => tree.frame[node].toString(36))
    .join('.');
}

/**
 * The stacks through one box, or through a frame wherever it is.
 * @param {{tree: Tree, changeLog: ChangeLog, steps: Steps}} source
 * @param {string} box
 * @param {string} frame
 * @param {boolean} inverted
 */
function select(source, box, frame, inverted) {
  const { tree } = source;
  const path = parsePath(tree, box || frame);
  if (path.length === 0) return undefined;
  const label = path[path.length - 1];
  const marks = box ? markPath(tree, path, inverted) : markLabel(tree, label);
  return {
    label,
    path: box ? path : undefined,
    marks,
    curve: curvesOf(source, marks, 1)[0],
    frame: parseInt((box || frame).split('.')[path.length - 1], 36),
  };
}

function createStages() {
  return {
    history: remember(loadHistory),
    steps: remember(stepsOf),
    threads: remember(chooseThreads),
    kept: remember(stacksOfFinding),
    changeLog: remember(loadChangeLog),
    countLog: remember(loadChangeLog),
    counts: weighingStage(),
    instances: remember(sumOwnByLabel),
    plan: remember((/** @type {Report} */ report, /** @type {string} */ filter) =>
      planFilter(report.frames, JSON.parse(filter)),
    ),
    tree: remember(buildTree),
    source: remember(
      (
        /** @type {Tree} */ tree,
        /** @type {ChangeLog} */ changeLog,
        /** @type {Steps} */ steps,
      ) => {
        const source = { tree, changeLog, steps };
        return { ...source, curves: new LabelCurves(source) };
      },
    ),
    now: weighingStage(),
    before: weighingStage(),
    widthCache: remember((/** @type {Tree} */ tree) => new WeightCache(tree)),
    width: remember(
      (/** @type {WeightCache} */ cache, /** @type {Weights} */ now, /** @type {Weights} */ base) =>
        cache.weighLarger(now, base),
    ),
    branches: remember(
      (/** @type {ConstructorParameters<typeof Branches>} */ ...args) => new Branches(...args),
    ),
    sums: remember(sumByLabel),
    sumsBefore: remember(sumByLabel),
    search: remember(search),
    selection: remember(select),
  };
}

/**
 * @param {Report} report
 * @param {View} view
 */
function chooseMeasure(report, view) {
  const heapIndex =
    /^\d+$/.test(view.heap) && Number(view.heap) < report.heaps.length
      ? Number(view.heap)
      : report.default_heap;
  const heap = report.heaps[heapIndex];
  const metric = heap.metrics.includes(view.metric) ? view.metric : heap.metrics[0];
  const stored = metric === 'retained' && heap.retained ? heap.retained : heap.history;
  const [sizes, counts] =
    metric === 'allocated'
      ? [stored.allocated_size, stored.allocated_count]
      : [stored.size, stored.count];
  const counted = view.count && counts !== undefined;
  const column = (counted ? counts : sizes) ?? stored.size;
  return { heapIndex, heap, metric, stored, column, counted, unit: counted ? 'count' : heap.unit };
}

/**
 * @param {Report} report
 * @param {ReturnType<typeof createStages>} stages
 * @param {View} view
 */
function buildScene(report, stages, view) {
  const { stored, column, ...measure } = chooseMeasure(report, view);
  const { heap } = measure;
  const history = stages.history(report, stored);
  const finding = chosenFinding(report, view.suspect, measure.heapIndex);
  const kept = stages.kept(report, history, finding);
  const changeLog = stages.changeLog(
    report,
    history,
    column,
    view.behaviour,
    stages.threads(report, view.threads),
    kept,
  );
  const { focus, ignore, hide, show_from, group, raw } = view;
  const plan = stages.plan(report, JSON.stringify({ focus, ignore, hide, show_from, group, raw }));
  const tree = stages.tree(history.stacks, plan, heap.kind !== 'samples' || heap.unit === 'bytes');
  const source = stages.source(tree, changeLog, stages.steps(history, heap.dumps, report.duration));

  const spanOf = (/** @type {string} */ text) => parseSpan(text, heap, history, report.duration);
  let span = spanOf(view.at);
  let baseSpan = view.base ? spanOf(view.base) : undefined;
  // What grew in a range cannot be set against a whole heap, so its last dump stands for it.
  if (baseSpan && heap.kind !== 'samples' && span.isRange !== baseSpan.isRange)
    [span, baseSpan] = [spanOf(`${span.to}`), spanOf(`${baseSpan.to}`)];
  // With no base pinned, tables still give a change: since the suspect began to grow, or since the
  // first whole dump.
  const first = finding?.from_dump ?? heap.dumps.findIndex((dump) => dump.whole) + 1;
  const beforeSpan =
    baseSpan ?? (heap.dumps.length > 1 && first && !span.isRange ? spanOf(`${first}`) : undefined);
  const now = stages.now(tree, changeLog, span);
  const before = beforeSpan && stages.before(tree, changeLog, beforeSpan);
  const base = baseSpan && before;
  const charged = view.rows === 'all' ? tree.caller : tree.owner;
  const countLog =
    heap.kind === 'java' &&
    stored.count &&
    stages.countLog(report, history, stored.count, '', undefined, kept);
  const counts = countLog ? stages.counts(tree, countLog, spanOf(`${span.to}`)) : undefined;

  return {
    ...measure,
    ...source,
    report,
    view,
    history,
    source,
    span,
    baseSpan,
    beforeSpan,
    now,
    before,
    charged,
    finding,
    /** Of a Java heap: how many objects end at each node, and have each label. */
    counts,
    instances: counts && stages.instances(tree, counts),
    format: formatOf(measure.unit),
    branches: stages.branches(
      tree,
      now,
      base,
      base ? stages.width(stages.widthCache(tree), now, base) : now,
      view.inverted,
    ),
    sums: stages.sums(tree, now, charged),
    sumsBefore: before && stages.sumsBefore(tree, before, charged),
    search: view.search ? stages.search(tree, view.search) : undefined,
    selection: stages.selection(source, view.box, view.frame, view.inverted),
  };
}

/**
 * The node that stands for a label: its heaviest now, or else before; or 0.
 * @param {Scene} scene
 * @param {number} label
 */
export function nodeOfLabel({ tree, now, before }, label) {
  return heaviestOf(tree, now, label) || (before ? heaviestOf(tree, before, label) : 0);
}

/**
 * Whether a dump at an end of what is drawn lost data.
 * @param {Scene} scene
 */
export function isPartial({ heap, span, baseSpan }) {
  const ends = [span.from, span.to, baseSpan?.from ?? 0, baseSpan?.to ?? 0];
  return ends.some((number) => heap.dumps[number - 1]?.whole === false);
}

/** @param {Report} report which has a heap */
export function sceneBuilder(report) {
  const stages = createStages();
  return (/** @type {View} */ view) => buildScene(report, stages, view);
}
