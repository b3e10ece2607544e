// What each node of a tree weighs. Most stacks hold nothing at any one time, so the work here
// follows those that do, and the arrays are used again from step to step.

/** @import { Tree } from '#report/web/model/tree.js' */

/**
 * @typedef {object} Weights Valid until the scales that gave them weigh again.
 * @property {Float64Array} self by node
 * @property {Float64Array} total by node
 * @property {Int32Array} nodes all that weigh something, but for the root
 */

export class Scales {
  #tree;
  #self;
  #total;
  /** Those listed, with every parent before its children. */
  #nodes;
  #isListed;
  #count = 0;

  /** @param {Tree} tree */
  constructor(tree) {
    const size = tree.parent.length;
    this.#tree = tree;
    this.#self = new Float64Array(size);
    this.#total = new Float64Array(size);
    this.#nodes = new Int32Array(size);
    this.#isListed = new Uint8Array(size).fill(1, 0, 1);
  }

  /**
   * A flame graph cannot show less than nothing, so a stack that shrank counts only in `shrunk`.
   * @param {{stacks: ArrayLike<number>, sums: ArrayLike<number>}} balance a sum for each stack
   */
  weigh({ stacks, sums }) {
    const { nodeOfStack } = this.#tree;
    let [unfiltered, shrunk] = [0, 0];
    this.#clear();
    for (let i = 0; i < stacks.length; i++) {
      if (sums[i] < 0) shrunk -= sums[i];
      if (sums[i] <= 0) continue;
      unfiltered += sums[i];
      if (nodeOfStack[stacks[i]] >= 0) this.#add(nodeOfStack[stacks[i]], sums[i]);
    }
    return { ...this.#addUp(), unfiltered, shrunk };
  }

  /**
   * The room that each node gets in a diff, so that stacks which vanished still show.
   * @param {Weights[]} sides
   */
  weighLargest(...sides) {
    this.#clear();
    for (const { nodes, self } of sides) {
      for (let i = 0; i < nodes.length; i++) {
        const excess = self[nodes[i]] - this.#self[nodes[i]];
        if (excess > 0) this.#add(nodes[i], excess);
      }
    }
    return this.#addUp();
  }

  #clear() {
    const [self, total, nodes, isListed] = [this.#self, this.#total, this.#nodes, this.#isListed];
    for (let i = 0; i < this.#count; i++) {
      const node = nodes[i];
      self[node] = total[node] = isListed[node] = 0;
    }
    total[0] = this.#count = 0;
  }

  /**
   * @param {number} node
   * @param {number} weight
   */
  #add(node, weight) {
    const { parent } = this.#tree;
    const isListed = this.#isListed;
    const nodes = this.#nodes;
    this.#self[node] += weight;
    this.#total[node] += weight;
    for (let at = node; !isListed[at]; at = parent[at]) this.#count++;
    for (let at = node, place = this.#count; !isListed[at]; at = parent[at]) {
      isListed[at] = 1;
      nodes[--place] = at;
    }
  }

  /** @returns {Weights} */
  #addUp() {
    const { parent } = this.#tree;
    const total = this.#total;
    const nodes = this.#nodes.subarray(0, this.#count);
    for (let i = nodes.length - 1; i >= 0; i--) total[parent[nodes[i]]] += total[nodes[i]];
    return { self: this.#self, total, nodes };
  }
}

/**
 * The sum over the stacks that are marked.
 * @param {Weights} weights
 * @param {Int32Array} marks by node
 */
export function sumMarked({ self, nodes }, marks) {
  let sum = 0;
  for (let i = 0; i < nodes.length; i++) if (marks[nodes[i]]) sum += self[nodes[i]];
  return sum;
}
