// The selected frame: its figures, its source, how it is reached, and what can be done with it.
// With nothing selected it shows the top suspect or else the hottest spot, so that the page opens
// on a line of code.

import { escapePattern } from '#report/web/model/pattern.js';
import { nodeOfLabel } from '#report/web/model/scene.js';
import { spanName } from '#report/web/model/span.js';
import { indexesOfLargest } from '#report/web/model/sums.js';
import { stackOf } from '#report/web/model/tree.js';
import { sumMarked } from '#report/web/model/weights.js';
import { addPattern, PATTERN_FILTERS } from '#report/web/panels/filters.js';
import { labelOf } from '#report/web/panels/lookups.js';
import { button, card, iconButton } from '#report/web/ui/controls.js';
import { breakable, html, refill } from '#report/web/ui/dom.js';
import { formatCount, formatShare } from '#report/web/ui/format.js';
import { changeText } from '#report/web/viewer/wording.js';

/** @import { Finding, Report, Site } from '#report/web/model/report.js' */
/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */

const SOURCE_CONTEXT = 4;
const MOST_CALLERS = 8;

/**
 * That of the largest suspect which is in the graph.
 * @param {Scene} scene
 */
function suspectLabel({ report, heapIndex, tree, sums }) {
  return report.findings.suspects
    .filter(({ heap }) => heap === heapIndex)
    .map(({ path, named }) => tree.plan.labels.indexOf(path[named]?.name))
    .find((label) => sums.total[label] > 0);
}

/**
 * Those of a Java class: in the selected box, or else anywhere.
 * @param {Scene} scene
 * @param {number} label
 */
function countInstances({ counts, instances, selection, tree }, label) {
  if (!counts || !selection?.path) return instances?.[label];
  return sumMarked(
    counts,
    selection.marks.map((mark, node) => Number(mark && tree.label[node] === label)),
  );
}

/**
 * The label to describe, with a node that stands for it unless it weighs nothing now.
 * @param {Scene} scene
 */
function subjectOf(scene) {
  const { selection, sums, sumsBefore, branches, now, before, tree } = scene;
  const suspect = selection ? undefined : suspectLabel(scene);
  const label = selection?.label ?? suspect ?? indexesOfLargest(sums.self, 1)[0];
  if (label === undefined) return undefined;
  const branch = selection?.path && branches.follow(selection.path);
  const isDrawn = branch && branch.depth === selection.path?.length;
  const node = isDrawn ? branches.nodeOf(branch) : nodeOfLabel(scene, label);
  return {
    title: selection ? 'Selected' : suspect === undefined ? 'Hottest spot' : 'Top suspect',
    label,
    node,
    frame: tree.plan.frames[node ? tree.frame[node] : (selection?.frame ?? 0)],
    total: selection?.path ? sumMarked(now, selection.marks) : sums.total[label],
    earlier: selection?.path
      ? before && sumMarked(before, selection.marks)
      : sumsBefore?.total[label],
    instances: tree.plan.grouped ? undefined : countInstances(scene, label),
  };
}

/**
 * @param {Report} report
 * @param {Site} site
 */
function sourceLines({ sources }, site) {
  const lines = sources.find(({ file }) => file === site.file)?.lines;
  if (lines?.[site.line] === undefined) return undefined;
  const numbers = Array.from(
    { length: 2 * SOURCE_CONTEXT + 1 },
    (_, i) => site.line - SOURCE_CONTEXT + i,
  ).filter((number) => lines[number] !== undefined);
  const indent = Math.min(
    ...numbers.map((number) => lines[number].search(/\S/)).filter((at) => at >= 0),
  );
  return html(
    'div',
    {},
    html('h3', { title: site.file }, site.title),
    html(
      'pre',
      { class: 'source' },
      numbers.map((number) =>
        html(
          number === site.line ? 'mark' : 'span',
          { 'data-line': number },
          `${lines[number].slice(indent)}\n`,
        ),
      ),
    ),
  );
}

/**
 * The node's own source, or else that of the nearest caller which has some.
 * @param {Scene} scene
 * @param {number} node
 */
function nearestSource({ report, tree }, node) {
  for (; node > 0 && report.sources.length > 0; node = tree.parent[node]) {
    const site = report.sites[tree.site[node]];
    const lines = site && sourceLines(report, site);
    if (lines) return lines;
  }
  return undefined;
}

/**
 * @param {string} title
 * @param {{name: string, note: string}[]} steps outermost first
 */
function pathList(title, steps) {
  const left = steps.length - MOST_CALLERS;
  return (
    steps.length > 0 &&
    html(
      'div',
      {},
      html('h3', {}, title),
      html(
        'ol',
        { class: 'path' },
        steps
          .slice(-MOST_CALLERS)
          .reverse()
          .map(({ name, note }) =>
            html(
              'li',
              { title: name },
              html('span', { class: 'clipped' }, name),
              html('span', { class: 'muted clipped' }, note),
            ),
          ),
        left > 0 && html('li', { class: 'muted' }, `and ${left} more`),
      ),
    )
  );
}

/**
 * A Java suspect has a path with field names, which says more than the flame graph's classes.
 * @param {Scene} scene
 * @param {number} label
 * @param {number} node
 */
function howReached(scene, label, node) {
  const { report, tree, heap, heapIndex, selection } = scene;
  const { suspects, levelled } = report.findings;
  // A selected box has the suspect's fields only if it is at the end of the same path.
  const fits = (/** @type {Finding} */ { path, named }) =>
    path[named]?.name === tree.plan.labels[label] &&
    (!selection?.path ||
      stackOf(tree, node)
        .toReversed()
        .slice(0, named + 1)
        .every((each, i) => labelOf(scene, each) === path[named - i].name));
  const finding =
    heap.kind === 'java' &&
    [...suspects, ...levelled].find((each) => each.heap === heapIndex && fits(each));
  if (finding) {
    const { path, named, root } = finding;
    const field = (/** @type {number} */ i) => path[i + 1].field.replace(/^.*\./, '.');
    return pathList('Held by', [
      { name: 'GC root', note: root },
      ...path.slice(0, named).map(({ name }, i) => ({ name, note: field(i) })),
    ]);
  }
  return pathList(
    heap.kind === 'java' ? 'Held by' : 'Called from',
    stackOf(tree, tree.parent[node]).map((each) => {
      const site = report.sites[tree.site[each]];
      return { name: labelOf(scene, each), note: site?.title ?? '' };
    }),
  );
}

/**
 * @param {Scene} scene
 * @param {NonNullable<ReturnType<typeof subjectOf>>} subject
 * @param {Update} update
 */
function describe(scene, { label, node, frame, total, earlier, instances }, update) {
  const {
    report,
    tree: { plan, site: siteOf },
    view,
    format,
    now,
    beforeSpan,
    heap,
  } = scene;
  const name = plan.labels[label];
  const site = report.sites[siteOf[node]];
  const pattern = plan.grouped ? escapePattern(name) : `^${escapePattern(name)}$`;
  const stat = (/** @type {string} */ title, /** @type {string | Node} */ value) =>
    html('div', {}, html('dt', {}, title), html('dd', {}, value));
  return [
    html(
      'div',
      {},
      html('p', { class: 'name' }, breakable(name)),
      !plan.grouped &&
        html('p', { class: 'muted' }, [site?.title, frame.library].filter(Boolean).join(' · ')),
      !plan.grouped &&
        frame.name !== name &&
        html('code', { class: 'full-name muted', title: frame.name }, frame.name),
    ),
    html(
      'dl',
      { class: 'stats' },
      instances !== undefined && stat('Instances', formatCount(instances)),
      stat(
        instances !== undefined && scene.counted ? 'With all they hold' : 'Total',
        format(total),
      ),
      stat('Share', formatShare(total, now.total[0])),
      beforeSpan &&
        earlier !== undefined &&
        stat(`Against ${spanName(beforeSpan, heap)}`, changeText(total - earlier, format)),
    ),
    nearestSource(scene, node),
    howReached(scene, label, node),
    html(
      'div',
      { class: 'row actions' },
      view.box && button('Zoom', () => update({ zoom: view.box })),
      // No pattern matches "[hidden]", which is no frame of any stack.
      frame !== plan.frames.at(-1) &&
        PATTERN_FILTERS.map(({ key, title, hint }) =>
          button(title, () => update(addPattern(view, key, pattern)), { title: hint }),
        ),
    ),
  ];
}

/**
 * @param {Update} update
 * @returns {Panel}
 */
export function inspectorPanel(update) {
  const body = html('div', { class: 'inspector', 'aria-live': 'polite' });
  const { element, heading, tools } = card('inspector', '', body);

  /** @param {Scene} scene */
  function render(scene) {
    const subject = subjectOf(scene);
    refill(heading, subject?.title ?? 'Hottest spot');
    refill(
      tools,
      scene.selection &&
        iconButton('close', 'Clear the selection', () => update({ box: '', frame: '' })),
    );
    refill(
      body,
      subject
        ? describe(scene, subject, update)
        : html('p', { class: 'muted' }, 'Nothing weighs anything here.'),
    );
  }
  return { element, render };
}
