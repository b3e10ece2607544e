// Figures for groups of stacks: by label at one time, and over time as curves.

import { remember } from '#report/web/model/remember.js';
import { markStacks } from '#report/web/model/tree.js';

/** @import { ChangeLog, Steps } from '#report/web/model/history.js' */
/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { Weights } from '#report/web/model/weights.js' */

const chargedLabels = remember((/** @type {Tree} */ tree, /** @type {Int32Array} */ charged) =>
  tree.ends.map((node) => tree.label[charged[node]]),
);

/**
 * By label: its own weight, and its total with recursion counted once.
 * @param {Tree} tree
 * @param {Weights} weights
 * @param {Int32Array} charged the node that each one's own weight is put down to
 */
export function sumByLabel(tree, { self: selfOfEnd, totalOfLabel }, charged) {
  const labelOfEnd = chargedLabels(tree, charged);
  const self = new Float64Array(tree.plan.labels.length);
  for (let end = 0; end < labelOfEnd.length; end++) self[labelOfEnd[end]] += selfOfEnd[end];
  return { self, total: totalOfLabel };
}

/**
 * By label: the weight of the stacks that end in it.
 * @param {Tree} tree
 * @param {Weights} weights
 */
export function sumOwnByLabel({ plan, label }, { ends, self }) {
  const sums = new Float64Array(plan.labels.length);
  ends.forEach((node, end) => (sums[label[node]] += self[end]));
  return sums;
}

/**
 * Up to 32 curves in one pass over the change log: one for each bit, of the stacks marked with it.
 * @param {{tree: Tree, changeLog: ChangeLog, steps: Steps}} source
 * @param {Int32Array} marks by node
 * @param {number} count
 */
export function curvesOf({ tree, changeLog, steps }, marks, count) {
  const { nodeOfStack } = tree;
  const { stack, weight } = changeLog;
  const curves = Array.from({ length: count }, () => new Float64Array(steps.ends.length));
  const sums = new Float64Array(32);
  for (let step = 0, i = 0; step < steps.ends.length; step++) {
    if (!steps.running) sums.fill(0);
    for (const end = steps.ends[step]; i < end; i++) {
      const target = weight[i] ? nodeOfStack[stack[i]] : -1;
      for (let bits = target < 0 ? 0 : marks[target]; bits; bits &= bits - 1)
        sums[31 - Math.clz32(bits & -bits)] += weight[i];
    }
    for (let bit = 0; bit < count; bit++) curves[bit][step] = sums[bit];
  }
  return curves;
}

/** The curves of labels' totals, each worked out once. */
export class LabelCurves {
  /** @type {Map<number, Float64Array>} */
  #known = new Map();
  #source;
  /** @type {Int32Array | undefined} kept, since a step may need it and it is large */
  #marks;

  /** @param {{tree: Tree, changeLog: ChangeLog, steps: Steps}} source */
  constructor(source) {
    this.#source = source;
  }

  /** @param {number[]} labels of which 32 cost what one does */
  prepare(labels) {
    const { tree } = this.#source;
    const missing = labels.filter((label) => !this.#known.has(label));
    while (missing.length > 0) {
      const batch = missing.splice(0, 32);
      const bits = new Int32Array(tree.plan.labels.length);
      batch.forEach((label, bit) => (bits[label] = 1 << bit));
      this.#marks = markStacks(tree, bits, this.#marks);
      curvesOf(this.#source, this.#marks, batch.length).forEach((curve, bit) =>
        this.#known.set(batch[bit], curve),
      );
    }
  }

  /** @param {number} label */
  of(label) {
    this.prepare([label]);
    return /** @type {Float64Array} */ (this.#known.get(label));
  }
}

/**
 * For each group of stacks, the most that it held at any step, and the sum of all its entries.
 * @param {ChangeLog} changeLog
 * @param {Steps} steps
 * @param {Int32Array} groupOfStack -1 for none
 * @param {number} groupCount
 */
export function peaksOf({ stack, weight }, steps, groupOfStack, groupCount) {
  const sum = new Float64Array(groupCount);
  const peak = new Float64Array(groupCount);
  steps.ends.forEach((end, step) => {
    const start = steps.ends[step - 1] ?? 0;
    for (let i = start; i < end; i++) {
      const group = groupOfStack[stack[i]];
      if (group >= 0) sum[group] += weight[i];
    }
    for (let i = start; i < end; i++) {
      const group = groupOfStack[stack[i]];
      if (group >= 0 && sum[group] > peak[group]) peak[group] = sum[group];
    }
  });
  return { peak, sum };
}

/**
 * The indexes of the largest positive values, largest first.
 * @param {Float64Array} values
 * @param {number} most
 */
export function indexesOfLargest(values, most) {
  /** @type {number[]} */
  let kept = [];
  const prune = () => (kept = kept.sort((a, b) => values[b] - values[a]).slice(0, most));
  for (let i = 0, least = 0; i < values.length; i++)
    if (values[i] > least && kept.push(i) > 2 * most) least = values[prune()[most - 1]];
  return prune();
}
