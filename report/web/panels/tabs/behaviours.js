// Each stack's allocated bytes against the most that it held, grouped by how it behaved. What keeps
// all it allocates lies on the diagonal, and churn lies far to the right of it.

import { BEHAVIOURS, loadChangeLog } from '#report/web/model/history.js';
import { remember } from '#report/web/model/remember.js';
import { curvesOf, indexesOfLargest, peaksOf } from '#report/web/model/sums.js';
import { labelOf } from '#report/web/panels/lookups.js';
import { fill, html, refill, svg, watchWidth } from '#report/web/ui/dom.js';
import { formatPlural, formatSize, withoutZeros } from '#report/web/ui/format.js';
import { figures, hideTooltip, showTooltip } from '#report/web/ui/tooltip.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Tab } from '#report/web/panels/tabs.js' */

/** @typedef {{node: number, behaviour: string, allocated: number, peak: number}} Point */

/** Shapes tell the groups apart where colours cannot. */
const GROUPS = [
  { key: 'growing', title: 'Growing', hint: 'Rose again and again', shape: 'M0-6 6 5H-6z' },
  {
    key: 'levelled',
    title: 'Levelled off',
    hint: 'Rose and stayed, as a cache does',
    shape: 'M-4.5-4.5h9v9h-9z',
  },
  { key: 'spike', title: 'Spike', hint: 'Rose and fell back', shape: 'M0-6 6 0 0 6-6 0z' },
  {
    key: 'churn',
    title: 'Churn',
    hint: 'Frees far more than it ever holds',
    shape: 'M-5 0a5 5 0 0 0 10 0 5 5 0 0 0-10 0',
  },
  {
    key: 'steady',
    title: 'Steady',
    hint: 'Small, or there from the start',
    shape: 'M-3 0a3 3 0 0 0 6 0 3 3 0 0 0-6 0',
  },
];

/** @type {Record<string, string | undefined>} */
export const BEHAVIOUR_TITLES = Object.fromEntries(GROUPS.map(({ key, title }) => [key, title]));

const MOST_POINTS_IN_GROUP = 250;
const [HEIGHT, LEFT, TOP, FLOOR] = [380, 72, 20, 336];

/**
 * @param {Scene['report']} report
 * @param {Scene['history']} history
 * @param {Scene['tree']} tree
 * @param {Scene['steps']} steps
 */
function groupStacks(report, history, tree, steps) {
  const { stored, behaviour = [] } = history;
  const kept = tree.nodeOfStack.map((node, stack) => (node < 0 ? -1 : stack));
  const [live, allocated] = [stored.size, stored.allocated_size ?? stored.size].map((column) =>
    peaksOf(loadChangeLog(report, history, column, '', undefined), steps, kept, kept.length),
  );

  return GROUPS.map((group) => {
    const wanted = BEHAVIOURS.indexOf(group.key);
    const sizes = new Float64Array(kept.length);
    let [count, total] = [0, 0];
    for (let stack = 0; stack < kept.length; stack++) {
      if (behaviour[stack] !== wanted || allocated.sum[stack] === 0) continue;
      sizes[stack] = Math.sqrt(allocated.sum[stack] * (live.peak[stack] + 1024));
      count++;
      total += allocated.sum[stack];
    }
    /** @type {Point[]} */
    const points = indexesOfLargest(sizes, MOST_POINTS_IN_GROUP).map((stack) => ({
      node: tree.nodeOfStack[stack],
      behaviour: group.title,
      allocated: allocated.sum[stack],
      peak: live.peak[stack],
    }));
    return { ...group, count, total, points };
  });
}

/**
 * A logarithmic axis in powers of 4 that holds the values. Smaller ones go at its start.
 * @param {number[]} values
 * @param {number} start in pixels
 * @param {number} end
 */
function logAxis(values, start, end) {
  const powers = values.filter((value) => value > 0).map((value) => Math.log2(value) / 2);
  const high = Math.ceil(Math.max(...powers, 6));
  const low = Math.max(Math.ceil(Math.min(...powers, high - 2)) - 1, high - 9, 0);
  return {
    ticks: Array.from({ length: high - low + 1 }, (_, i) => 4 ** (low + i)),
    place: (/** @type {number} */ value) =>
      start + ((end - start) * Math.max(Math.log2(value) / 2 - low, 0)) / (high - low),
  };
}

/**
 * A name goes above its point, or below it if it would cover a point that has a name too.
 * @param {{name: string, x: number, y: number}[]} points
 */
function pointNames(points) {
  return points.map(({ name, x, y }, i) => {
    const isCrowded = points.some(
      (other, j) => (other.y < y || (other.y === y && j < i)) && y - other.y < 26,
    );
    return svg(
      'text',
      {
        class: 'point-name',
        x: Math.max(x - 7, 280),
        y: y + (isCrowded ? 17 : -7),
        'text-anchor': 'end',
      },
      name.slice(-36),
    );
  });
}

/**
 * @param {Scene} scene
 * @param {ReturnType<typeof groupStacks>} groups
 * @param {number} width
 * @param {(behaviour: string) => void} choose
 */
function scatter(scene, groups, width, choose) {
  const points = groups.flatMap((group) => group.points);
  const right = Math.max(width - 28, LEFT + 1);
  const x = logAxis(
    points.map((point) => point.allocated),
    LEFT,
    right,
  );
  const y = logAxis(
    points.map((point) => point.peak),
    FLOOR,
    TOP,
  );
  const size = (/** @type {number} */ bytes) => withoutZeros(formatSize(bytes));
  const nameOf = (/** @type {Point} */ point) => labelOf(scene, scene.tree.owner[point.node]);
  const describe = (/** @type {Point} */ point) => (/** @type {PointerEvent} */ event) =>
    showTooltip(
      event,
      html('strong', {}, nameOf(point)),
      figures([
        ['Behaviour', point.behaviour],
        ['Allocated', formatSize(point.allocated)],
        ['Most live', formatSize(point.peak)],
      ]),
    );
  const named = groups
    .slice(0, -1)
    .flatMap(({ points: [largest] }) =>
      largest
        ? { name: nameOf(largest), x: x.place(largest.allocated), y: y.place(largest.peak) }
        : [],
    );

  return svg(
    'svg',
    { width, height: HEIGHT, role: 'img', 'aria-label': 'Allocated against live bytes, by stack' },
    svg(
      'g',
      { class: 'axis', 'text-anchor': 'middle' },
      y.ticks.flatMap((tick, i) => [
        svg('line', { x1: LEFT, x2: right, y1: y.place(tick), y2: y.place(tick) }),
        svg(
          'text',
          { x: LEFT - 8, y: y.place(tick) + 4, 'text-anchor': 'end' },
          (i ? '' : '≤') + size(tick),
        ),
      ]),
      x.ticks.map((tick) => svg('text', { x: x.place(tick), y: FLOOR + 20 }, size(tick))),
      svg('text', { x: (LEFT + right) / 2, y: HEIGHT - 4 }, 'Allocated in all'),
      svg('text', { transform: `translate(10 ${FLOOR / 2}) rotate(-90)` }, 'Most live at any dump'),
    ),
    groups.toReversed().map(({ key, shape, points: members }) =>
      svg(
        'g',
        { class: `points ${key}`, onclick: () => choose(key), onpointerleave: hideTooltip },
        members.map((point) =>
          svg('path', {
            d: shape,
            onpointermove: describe(point),
            transform: `translate(${x.place(point.allocated)} ${y.place(point.peak)})`,
          }),
        ),
      ),
    ),
    pointNames(named),
  );
}

/**
 * The changes that show a group. If it holds little now, they go to the dump where it holds the
 * most; if it never holds anything, to what it allocated.
 * @param {Scene} scene
 * @param {string} behaviour
 */
function viewOfGroup({ report, history, source, heap, span, metric }, behaviour) {
  const changes = { behaviour, page: '1' };
  if (metric !== 'live') return changes;
  const changeLog = loadChangeLog(report, history, history.stored.size, behaviour, undefined);
  const all = new Int32Array(source.tree.parent.length).fill(1);
  const [live] = curvesOf({ ...source, changeLog }, all, 1);
  const [peak] = indexesOfLargest(
    live.map((size, i) => (heap.dumps[i].whole ? size : 0)),
    1,
  );
  if (peak === undefined) return { ...changes, metric: 'allocated' };
  const now = live[span.to - 1] - (live[span.from - 1] ?? 0);
  return now < live[peak] / (behaviour === 'spike' ? 2 : 100)
    ? { ...changes, at: `${peak + 1}` }
    : changes;
}

/**
 * @param {Update} update
 * @returns {Tab}
 */
export function behavioursTab(update) {
  /** @type {Scene} */
  let scene;
  const plot = html('div', { class: 'scatter' });
  const list = html('div', { class: 'groups', role: 'group', 'aria-label': 'Behaviour' });
  const element = html('div', { class: 'behaviours' }, plot, list);
  const choose = (/** @type {string} */ key) =>
    update(scene.view.behaviour === key ? { behaviour: '', page: '1' } : viewOfGroup(scene, key));
  const groupsOf = remember(groupStacks);
  const draw = remember(
    (/** @type {ReturnType<typeof groupStacks>} */ groups, /** @type {number} */ width) =>
      fill(plot, scatter(scene, groups, width, choose)),
  );
  watchWidth(plot, () => element.isConnected && render(scene));

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    const groups = groupsOf(scene.report, scene.history, scene.tree, scene.steps);
    const chosen = scene.view.behaviour;
    draw(groups, plot.clientWidth);
    for (const group of plot.querySelectorAll('.points'))
      group.classList.toggle('faint', chosen !== '' && !group.classList.contains(chosen));
    refill(
      list,
      groups.map(({ key, title, hint, shape, count, total }) =>
        html(
          'button',
          {
            type: 'button',
            'data-key': key,
            'aria-pressed': String(key === chosen),
            disabled: count === 0,
            onclick: () => choose(key),
          },
          svg(
            'svg',
            { class: `points ${key}`, viewBox: '-8 -8 16 16', width: 16, height: 16 },
            svg('path', { d: shape }),
          ),
          html('strong', {}, title),
          html('span', { class: 'muted' }, hint),
          html(
            'span',
            { class: 'muted' },
            `${formatPlural(count, 'stack')}, ${formatSize(total)} allocated`,
          ),
        ),
      ),
    );
  }
  return {
    key: 'behaviour',
    title: 'Behaviour',
    element,
    render,
    suits: ({ history }) => history.behaviour !== undefined,
  };
}
