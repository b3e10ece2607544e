// The stacks of a bottom-up graph, each on its way from its innermost frame to its outermost. The
// stacks of one branch lie side by side, and opening the branch sorts them in place by their next
// frame. So each branch may be opened only once, and a step allocates little but the branches.

/** @import { Branch } from '#report/web/model/branches.js' */
/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { Weights } from '#report/web/model/weights.js' */

export class Climbers {
  #tree;
  /** Stacks, as places in the tree's `ends`, by branch. */
  #order;
  #spare;
  /** By stack: the next node to show, or 0 at the end. */
  #next;
  #now;
  #base;
  #width;
  /** By label: one more than its place among the children that are being made. */
  #childOfLabel;

  /**
   * @param {Tree} tree
   * @param {Weights} now
   * @param {Weights | undefined} base
   * @param {Weights} width
   */
  constructor(tree, now, base, { ends, self }) {
    const order = new Int32Array(ends.length);
    let count = 0;
    for (let end = 0; end < ends.length; end++) if (self[end] > 0) order[count++] = end;
    this.#tree = tree;
    this.#order = order.subarray(0, count);
    this.#spare = new Int32Array(count);
    this.#next = ends.slice();
    this.#now = now.self;
    this.#base = base?.self;
    this.#width = self;
    this.#childOfLabel = new Int32Array(tree.plan.labels.length);
  }

  /**
   * The branch's callers, in no order.
   * @param {Branch} branch
   */
  split(branch) {
    const { parent, label } = this.#tree;
    const order = this.#order;
    const spare = this.#spare;
    const next = this.#next;
    const childOf = this.#childOfLabel;
    const { first } = branch;
    const end = branch.parent ? branch.end : order.length;
    if (branch.parent && this.#goOneWay(first, end)) {
      for (let i = first; i < end; i++) next[order[i]] = parent[next[order[i]]];
      const node = parent[branch.node];
      return [{ ...branch, parent: branch, depth: branch.depth + 1, node }];
    }
    const children = this.#weighCallers(branch, first, end);

    let place = first;
    for (const child of children) {
      child.first = place;
      place += child.end;
      child.end = child.first;
    }
    for (let i = first; i < end; i++) {
      const stack = order[i];
      const node = next[stack];
      if (node === 0) continue;
      spare[children[childOf[label[node]] - 1].end++] = stack;
      next[stack] = parent[node];
    }
    for (let i = first; i < place; i++) order[i] = spare[i];
    for (const child of children) childOf[label[child.node]] = 0;
    return children;
  }

  /**
   * Whether some stacks all have the same caller, as is so for most branches.
   * @param {number} first
   * @param {number} end
   */
  #goOneWay(first, end) {
    const { label } = this.#tree;
    const order = this.#order;
    const next = this.#next;
    const caller = label[next[order[first]]];
    let i = first + 1;
    while (i < end && label[next[order[i]]] === caller) i++;
    return i === end && caller >= 0;
  }

  /**
   * Leaves in each child's `end` the number of its stacks.
   * @param {Branch} branch
   * @param {number} first
   * @param {number} end
   */
  #weighCallers(branch, first, end) {
    const { label } = this.#tree;
    const order = this.#order;
    const next = this.#next;
    const childOf = this.#childOfLabel;
    /** @type {Branch[]} */
    const children = [];
    /** @type {number[]} by child: the width of its widest stack */
    const widest = [];
    for (let i = first; i < end; i++) {
      const stack = order[i];
      const node = next[stack];
      if (node === 0) continue;
      const index = (childOf[label[node]] ||= children.push(branchUnder(branch, node))) - 1;
      const child = children[index];
      const width = this.#width[stack];
      child.now += this.#now[stack];
      if (this.#base) child.base += this.#base[stack];
      child.width += width;
      if (child.end++ === 0 || width > widest[index]) {
        child.node = node;
        widest[index] = width;
      }
    }
    return children;
  }
}

/**
 * @param {Branch} parent
 * @param {number} node
 * @returns {Branch}
 */
function branchUnder(parent, node) {
  const depth = parent.depth + 1;
  return { parent, depth, node, now: 0, base: 0, width: 0, children: undefined, first: 0, end: 0 };
}
