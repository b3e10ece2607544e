// The page's arithmetic, with no page.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { Branches, markPath } from '#report/web/model/branches.js';
import { planFilter } from '#report/web/model/filter.js';
import { RangeSums } from '#report/web/model/history.js';
import { textMatcher } from '#report/web/model/pattern.js';
import { indexesOfLargest, sumByLabel } from '#report/web/model/sums.js';
import { buildTree, stackOf } from '#report/web/model/tree.js';
import { DEFAULT_VIEW, parseView, viewFragment } from '#report/web/model/view.js';
import { heaviestOf, WeightCache, sumMarked } from '#report/web/model/weights.js';
import { formatCount, formatDuration, formatSize } from '#report/web/ui/format.js';
import { timeTicks, valueTicks } from '#report/web/ui/scale.js';
import { lineOf } from '#report/web/viewer/graph.js';
import { changeColor, colorKey } from '#report/web/viewer/palette.js';

const table = JSON.parse(readFileSync(new URL('../data/rule-cases.json', import.meta.url)));

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

function filtered(filter) {
  const keys = Object.keys(table.frames);
  const paths = [''];
  const [parent, frame, sums] = [[-1], [-1], [0]];
  for (const [stack, weight] of Object.entries(table.stacks)) {
    let node = 0;
    for (const key of stack.split(';')) {
      const path = `${paths[node]};${key}`;
      if (!paths.includes(path)) {
        paths.push(path);
        parent.push(node);
        frame.push(keys.indexOf(key));
        sums.push(0);
      }
      node = paths.indexOf(path);
    }
    sums[node] += weight;
  }
  const lastNode = Int32Array.from(sums.keys());
  const stacks = {
    parent,
    frame,
    site: frame.map(() => -1),
    activity: frame.map(() => 1),
    lastNode,
  };
  const tree = buildTree(
    stacks,
    planFilter(Object.values(table.frames), { ...DEFAULT_VIEW, ...filter }),
    true,
  );
  const weights = new WeightCache(tree).weigh(sums);
  return {
    tree,
    weights,
    branches: new Branches(tree, weights, undefined, weights, Boolean(filter.inverted)),
  };
}

/** Some hundreds of stacks of the table's frames, with long runs and many that read alike. */
function randomTree(filter) {
  const frames = Object.values(table.frames);
  const parent = Array.from({ length: 400 }, (_, i) => (i < 2 || below(3) ? i - 1 : below(i)));
  const stacks = {
    parent,
    frame: parent.map((above) => (above < 0 ? -1 : below(frames.length))),
    site: [...parent.keys()],
    activity: parent.map(() => below(50)),
    lastNode: Int32Array.from(parent.keys()),
  };
  const plan = planFilter(frames, { ...DEFAULT_VIEW, ...filter });
  return { stacks, tree: buildTree(stacks, plan, true) };
}

for (const { name, filter, folded } of table.cases) {
  test(`filters as in C: ${name}`, () => {
    const { tree, weights, branches } = filtered(filter);
    const found = {};
    const pending = [...branches.childrenOf(branches.root)];
    for (const branch of pending) {
      const path = lineOf(branch).map(({ node }) => tree.label[node]);
      const self = branches.childrenOf(branch).reduce((rest, { now }) => rest - now, branch.now);
      if (self > 0) found[path.map((label) => tree.plan.labels[label]).join(';')] = self;
      assert.equal(sumMarked(weights, markPath(tree, path, branches.inverted)), branch.now);
      pending.push(...branches.childrenOf(branch));
    }
    assert.deepEqual(found, folded);
  });
}

test('a recursive function counts once, and is charged for the system code under it', () => {
  const { tree, weights } = filtered({});
  const { self, total } = sumByLabel(tree, weights, tree.owner);
  const [parse, malloc] = ['shop::parse', 'malloc'].map((name) => tree.plan.labels.indexOf(name));
  assert.deepEqual([self[parse], total[parse], self[malloc], total[malloc]], [4, 4, 0, 23]);
});

test('stacks that read alike share a node, which has the site of the busiest', () => {
  for (let round = 0; round < 20; round++) {
    const { stacks, tree } = randomTree({ raw: true });
    const paths = [''];
    const busiest = new Map();
    for (let i = 1; i < stacks.parent.length; i++) {
      const path = (paths[i] = `${paths[stacks.parent[i]]};${tree.plan.label[stacks.frame[i]]}`);
      if (!(stacks.activity[busiest.get(path)] >= stacks.activity[i])) busiest.set(path, i);
    }
    assert.ok(busiest.size < paths.length - 1);
    for (let i = 1; i < paths.length; i++) {
      const node = tree.nodeOfStack[i];
      const labels = stackOf(tree, node).map((each) => tree.label[each]);
      assert.equal(['', ...labels].join(';'), paths[i]);
      assert.equal(tree.site[node], busiest.get(paths[i]));
    }
  }
});

test('weights that were reached step by step are those of a plain sum', () => {
  for (const { filter } of table.cases) {
    const { tree } = randomTree(filter);
    const cache = new WeightCache(tree);
    const sums = new Float64Array(tree.nodeOfStack.length);
    for (let step = 0; step < 20; step++) {
      for (let changes = below(6); changes > 0; changes--)
        sums[below(sums.length)] = (below(4) - 1) * (2 ** 40 + below(100));
      const total = new Float64Array(tree.parent.length);
      const totalOfLabel = new Float64Array(tree.plan.labels.length);
      tree.nodeOfStack.forEach((end, stack) => {
        if (end < 0 || sums[stack] < 0) return;
        const nodes = stackOf(tree, end);
        for (const node of [0, ...nodes]) total[node] += sums[stack];
        for (const label of new Set(nodes.map((node) => tree.label[node])))
          totalOfLabel[label] += sums[stack];
      });

      const weights = cache.weigh(sums);
      assert.deepEqual([weights.total, weights.totalOfLabel], [total, totalOfLabel]);
      totalOfLabel.forEach((_, label) => {
        const heaviest = heaviestOf(tree, weights, label);
        const most = Math.max(0, ...total.filter((_, node) => tree.label[node] === label));
        assert.deepEqual(
          heaviest && [tree.label[heaviest], total[heaviest]],
          most && [label, most],
        );
      });
    }
  }
});

test('a bottom-up graph that is kept from dump to dump gives what plain sums give', () => {
  const { tree } = filtered({});
  const cache = [0, 0, 0].map(() => new WeightCache(tree));
  for (let step = 0; step < 30; step++) {
    const [now, base] = [0, 1].map((side) =>
      cache[side].weigh(tree.nodeOfStack.map(() => (below(3) ? 0 : below(1000)))),
    );
    const width = cache[2].weighLarger(now, base);
    const branches = new Branches(tree, now, base, width, true);
    // The deeper groups are first opened at later steps.
    const pending = [...branches.childrenOf(branches.root)];
    for (const branch of pending) {
      const path = lineOf(branch).map(({ node }) => tree.label[node]);
      const marks = markPath(tree, path, true);
      assert.deepEqual(
        [branch.now, branch.base, branch.width],
        [now, base, width].map((weights) => sumMarked(weights, marks)),
      );
      const most = Math.max(...width.self.filter((_, end) => marks[tree.ends[end]]));
      const widest = [...tree.ends].filter((end, i) => marks[end] && width.self[i] === most);
      const nodes = widest.map((end) => stackOf(tree, end).at(-branch.depth));
      assert.ok(nodes.includes(branches.nodeOf(branch)));
      if (branch.depth < step / 5) pending.push(...branches.childrenOf(branch));
    }
  }
});

test('patterns match as in C', () => {
  for (const { pattern, matches, misses } of table.patterns)
    assert.deepEqual([...matches, ...misses].filter(textMatcher(pattern)), matches, pattern);
});

test('numbers and colours are as in C', () => {
  const formats = { sizes: formatSize, counts: formatCount, durations: formatDuration };
  for (const [key, format] of Object.entries(formats))
    for (const [value, text] of table[key]) assert.equal(format(value), text.replace('-', '−'));
  for (const [base, now, color] of table.change_colors) assert.equal(changeColor(now, base), color);
  assert.deepEqual([false, true].map(colorKey), table.color_keys);
});

test('sums over a range are the same however they were reached', () => {
  const weight = Array.from({ length: 12 }, (_, i) => 2 ** i);
  const rangeSums = new RangeSums({ stack: weight.map(() => 0), weight }, 1);
  for (const [from, to] of [
    [0, 12],
    [3, 5],
    [8, 11],
    [0, 2],
    [6, 6],
    [1, 9],
  ])
    assert.equal(rangeSums.moveTo(from, to)[0], 2 ** to - 2 ** from);
});

test('the largest values are found among many', () => {
  const values = Float64Array.from({ length: 101 }, (_, i) => (i * 37) % 101);
  assert.deepEqual(
    indexesOfLargest(values, 3).map((i) => values[i]),
    [100, 99, 98],
  );
});

test('a view survives its URL', () => {
  const view = {
    ...DEFAULT_VIEW,
    at: '3..9',
    focus: ['a&b=#c', '^é+ %$'],
    inverted: true,
    sort: '-total',
  };
  assert.deepEqual(parseView(viewFragment(view)), view);
  assert.equal(viewFragment(DEFAULT_VIEW), '#');
});

test('axes are round', () => {
  assert.deepEqual(
    valueTicks(70 * 2 ** 20, 'bytes').map((tick) => tick / 2 ** 20),
    [0, 20, 40, 60, 80],
  );
  assert.deepEqual(timeTicks(0, 200e9, 4), [0, 60e9, 120e9, 180e9]);
});
