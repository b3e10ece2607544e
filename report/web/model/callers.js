// A tree turned bottom-up: its stacks, grouped by their innermost frame, then by the caller of that,
// and so on. The stacks of a group lie side by side, and opening the group sorts them in place by
// their next frame. That is the same for every dump, so it is done once. A step in time only adds
// the weights up in that order, and what a group weighs is then one subtraction.

/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { Weights } from '#report/web/model/weights.js' */

/**
 * @typedef {'now' | 'base' | 'width'} Side
 *
 * @typedef {object} Group
 * @property {number} node the one that its first stack had reached when it was made
 * @property {number} first where its stacks start in the order
 * @property {number} end and where they end
 * @property {Group[] | undefined} callers once it has been opened
 */

export class Callers {
  #tree;
  /** Stacks, as places in the tree's `ends`, group by group. */
  #order;
  #spare;
  /** By stack: the next node to show, or 0 at the end. */
  #next;
  /** By label: one more than its place among the groups that are being made. */
  #groupOfLabel;
  /** @type {Partial<Record<Side, Weights>>} */
  #sides = {};
  /** @type {Record<Side, Float64Array>} what the stacks before each place in the order weigh */
  #running;

  /** @param {Tree} tree */
  constructor(tree) {
    this.#tree = tree;
    this.#order = tree.ends.map((_, stack) => stack);
    this.#spare = new Int32Array(tree.ends.length);
    this.#next = tree.ends.slice();
    this.#groupOfLabel = new Int32Array(tree.plan.labels.length);
    const sums = () => new Float64Array(tree.ends.length + 1);
    this.#running = { now: sums(), base: sums(), width: sums() };
    this.root = newGroup(0, 0, tree.ends.length);
  }

  /**
   * Sets what weightOf() answers from.
   * @param {Partial<Record<Side, Weights>>} sides
   */
  weigh(sides) {
    this.#sides = sides;
    this.#addUp(this.root);
  }

  /**
   * @param {Group} group
   * @param {Side} side
   */
  weightOf({ first, end }, side) {
    return this.#sides[side] ? this.#running[side][end] - this.#running[side][first] : 0;
  }

  /**
   * The innermost node of a group's heaviest stack.
   * @param {Group} group
   * @param {Weights} weights
   */
  heaviestEnd({ first, end }, { ends, self }) {
    const stacks = this.#order.subarray(first, end);
    return ends[stacks.reduce((best, stack) => (self[stack] > self[best] ? stack : best))];
  }

  /**
   * The group's callers, in no order.
   * @param {Group} group
   */
  open(group) {
    return (group.callers ??= this.#split(group));
  }

  /** @param {Group} group */
  #addUp({ first, end }) {
    const order = this.#order;
    for (const side of /** @type {Side[]} */ (['now', 'base', 'width'])) {
      const self = this.#sides[side]?.self;
      const running = this.#running[side];
      for (let i = first, sum = running[first]; self && i < end; i++)
        running[i + 1] = sum += self[order[i]];
    }
  }

  /**
   * A counting sort, which leaves the stacks that have no caller at the end.
   * @param {Group} group
   */
  #split(group) {
    const { parent, label } = this.#tree;
    const { first, end } = group;
    const order = this.#order;
    const spare = this.#spare;
    const next = this.#next;
    const groupOf = this.#groupOfLabel;
    /** @type {Group[]} */
    const callers = [];
    for (let i = first; i < end; i++) {
      const node = next[order[i]];
      if (node === 0) continue;
      groupOf[label[node]] ||= callers.push(newGroup(node, 0, 0));
      callers[groupOf[label[node]] - 1].end++; // for now, the number of its stacks
    }

    let rest = first;
    for (const caller of callers) {
      caller.first = rest;
      rest += caller.end;
      caller.end = caller.first;
    }
    for (let i = first; i < end; i++) {
      const stack = order[i];
      const node = next[stack];
      spare[node ? callers[groupOf[label[node]] - 1].end++ : rest++] = stack;
      if (node) next[stack] = parent[node];
    }
    for (let i = first; i < end; i++) order[i] = spare[i];
    for (const { node } of callers) groupOf[label[node]] = 0;
    const keptOrder = callers.length === 1 && callers[0].end === end;
    if (!keptOrder) this.#addUp(group);
    return callers;
  }
}

/**
 * @param {number} node
 * @param {number} first
 * @param {number} end
 * @returns {Group}
 */
function newGroup(node, first, end) {
  return { node, first, end, callers: undefined };
}
