// What each node of a tree weighs. Few stacks change from one dump to the next, so the cache keeps
// its figures, and passes only the differences up the tree.

/** @import { Tree } from '#report/web/model/tree.js' */

/**
 * @typedef {object} Weights Valid until the cache that gave them weighs again.
 * @property {Int32Array} ends the tree's
 * @property {Float64Array} self by end
 * @property {Float64Array} total by node
 * @property {Float64Array} totalOfLabel with recursion counted once
 */

/** Nodes that are passed over together when none of them has changed. */
const BLOCK = 32;

export class WeightCache {
  #tree;
  #self;
  /** What `#self` is about to be. */
  #wanted;
  #total;
  #totalOfLabel;
  /** By node: what is still to be added to its total. */
  #change;
  /** By block: whether any of its nodes has a change. */
  #changed;

  /** @param {Tree} tree */
  constructor(tree) {
    const size = tree.parent.length;
    this.#tree = tree;
    this.#self = new Float64Array(tree.ends.length);
    this.#wanted = new Float64Array(tree.ends.length);
    this.#total = new Float64Array(size);
    this.#totalOfLabel = new Float64Array(tree.plan.labels.length);
    this.#change = new Float64Array(size);
    this.#changed = new Uint8Array(Math.ceil(size / BLOCK));
  }

  /**
   * A flame graph cannot show less than nothing, so a stack that shrank counts only in `shrunk`.
   * @param {Float64Array} sums by stack
   */
  weigh(sums) {
    const { endOfStack } = this.#tree;
    const wanted = this.#wanted.fill(0);
    let unfiltered = 0;
    let shrunk = 0;
    for (let stack = 0; stack < sums.length; stack++) {
      const sum = sums[stack];
      if (sum < 0 && endOfStack[stack] >= 0) shrunk -= sum;
      if (sum <= 0) continue;
      unfiltered += sum;
      if (endOfStack[stack] >= 0) wanted[endOfStack[stack]] += sum;
    }
    return { ...this.#settle(), unfiltered, shrunk };
  }

  /**
   * The room that each node gets in a diff, so that stacks which vanished still show.
   * @param {Weights} now
   * @param {Weights} base
   */
  weighLarger({ self: now }, { self: base }) {
    const wanted = this.#wanted;
    for (let end = 0; end < wanted.length; end++) wanted[end] = Math.max(now[end], base[end]);
    return this.#settle();
  }

  /** @returns {Weights} */
  #settle() {
    const { ends } = this.#tree;
    const [old, self] = [this.#self, this.#wanted];
    for (let end = 0; end < ends.length; end++)
      if (self[end] !== old[end]) this.#note(ends[end], self[end] - old[end]);
    this.#passUp();
    [this.#self, this.#wanted] = [self, old];
    return { ends, self, total: this.#total, totalOfLabel: this.#totalOfLabel };
  }

  /**
   * @param {number} node
   * @param {number} amount
   */
  #note(node, amount) {
    this.#change[node] += amount;
    this.#changed[Math.floor(node / BLOCK)] = 1;
  }

  /**
   * Moves each node's change into its totals and those above it. One sweep of the tree in order is
   * quicker than climbing from each node that changed.
   */
  #passUp() {
    const { parent, label, outermost } = this.#tree;
    const [change, changed] = [this.#change, this.#changed];
    for (let block = changed.length - 1; block >= 0; block--) {
      if (!changed[block]) continue;
      const first = block * BLOCK;
      for (let node = Math.min(first + BLOCK, change.length) - 1; node >= first; node--) {
        const amount = change[node];
        if (amount === 0) continue;
        change[node] = 0;
        this.#total[node] += amount;
        if (outermost[node]) this.#totalOfLabel[label[node]] += amount;
        if (node > 0) this.#note(parent[node], amount);
      }
      changed[block] = 0;
    }
  }
}

/**
 * The sum over the stacks that are marked.
 * @param {Weights} weights
 * @param {Int32Array} marks by node
 */
export function sumMarked({ ends, self }, marks) {
  let sum = 0;
  for (let end = 0; end < ends.length; end++) if (marks[ends[end]]) sum += self[end];
  return sum;
}

/**
 * Of the nodes that have a label, the one that weighs the most; or 0 if none weighs anything.
 * @param {Tree} tree
 * @param {Weights} weights
 * @param {number} label
 */
export function heaviestOf({ byLabel: { nodes, starts } }, { total }, label) {
  let heaviest = 0;
  for (let i = starts[label], most = 0; i < starts[label + 1]; i++)
    if (total[nodes[i]] > most) most = total[(heaviest = nodes[i])];
  return heaviest;
}
