// What each node of a tree weighs. Few stacks change from one dump to the next, so the scales keep
// their figures, and pass only the differences up the tree.

/** @import { Tree } from '#report/web/model/tree.js' */

/**
 * @typedef {object} Weights Valid until the scales that gave them weigh again.
 * @property {Int32Array} ends the tree's
 * @property {Float64Array} self by end
 * @property {Float64Array} total by node
 * @property {Float64Array} totalOfLabel with recursion counted once
 */

export class Scales {
  #tree;
  #self;
  /** What `#self` is about to be. */
  #wanted;
  #total;
  #totalOfLabel;
  /** By node: what is still to be added to its total. */
  #change;
  /** The nodes that have a change, with every parent before its children. */
  #listed;
  #isListed;

  /** @param {Tree} tree */
  constructor(tree) {
    const size = tree.parent.length;
    this.#tree = tree;
    this.#self = new Float64Array(tree.ends.length);
    this.#wanted = new Float64Array(tree.ends.length);
    this.#total = new Float64Array(size);
    this.#totalOfLabel = new Float64Array(tree.plan.labels.length);
    this.#change = new Float64Array(size);
    this.#listed = new Int32Array(size);
    this.#isListed = new Uint8Array(size).fill(1, 0, 1);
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
      if (sum < 0) shrunk -= sum;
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
    this.#passUp(this.#listChanges());
    [this.#self, this.#wanted] = [this.#wanted, this.#self];
    const { ends } = this.#tree;
    return { ends, self: this.#self, total: this.#total, totalOfLabel: this.#totalOfLabel };
  }

  /** Returns how many nodes it listed. */
  #listChanges() {
    const { ends, parent } = this.#tree;
    const self = this.#self;
    const wanted = this.#wanted;
    const listed = this.#listed;
    const isListed = this.#isListed;
    let count = 0;
    for (let end = 0; end < ends.length; end++) {
      if (wanted[end] === self[end]) continue;
      const node = ends[end];
      this.#change[node] = wanted[end] - self[end];
      for (let at = node; !isListed[at]; at = parent[at]) count++;
      for (let at = node, place = count; !isListed[at]; at = parent[at]) {
        isListed[at] = 1;
        listed[--place] = at;
      }
    }
    return count;
  }

  /** @param {number} count of the listed nodes */
  #passUp(count) {
    const { parent, label, outermost } = this.#tree;
    const total = this.#total;
    const change = this.#change;
    for (let i = count - 1; i >= 0; i--) {
      const node = this.#listed[i];
      total[node] += change[node];
      if (outermost[node]) this.#totalOfLabel[label[node]] += change[node];
      change[parent[node]] += change[node];
      change[node] = this.#isListed[node] = 0;
    }
    total[0] += change[0];
    change[0] = 0;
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
