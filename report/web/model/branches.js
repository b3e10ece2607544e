// The boxes of a flame graph, made only when their parent is opened. Turned bottom-up, a tree of a
// million nodes would have tens of millions, of which a few thousand are wide enough to see.

import { markStacks } from '#report/web/model/tree.js';

/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { Weights } from '#report/web/model/weights.js' */

/**
 * @typedef {object} Branch
 * @property {Branch | null} parent
 * @property {number} depth
 * @property {number} node the tree's; bottom-up, the one on the widest stack
 * @property {number} now
 * @property {number} base
 * @property {number} width
 * @property {Branch[]} [children]
 * @property {number[]} [tips] bottom-up: the innermost node of each of its stacks
 * @property {number[]} [rests] bottom-up: and the next node to show of each
 */

export class Branches {
  /**
   * @param {Tree} tree
   * @param {Weights} now
   * @param {Weights | undefined} base
   * @param {Weights} width
   * @param {boolean} inverted
   */
  constructor(tree, now, base, width, inverted) {
    this.tree = tree;
    this.now = now;
    this.base = base;
    this.width = width;
    this.inverted = inverted;
    this.root = this.#whole(null, 0);
  }

  /**
   * In the order of their labels, so that they keep their places from dump to dump.
   * @param {Branch} branch
   */
  childrenOf(branch) {
    const {
      label,
      plan: { labels },
    } = this.tree;
    return (branch.children ??= (
      this.inverted ? this.#callers(branch) : this.#callees(branch)
    ).sort((a, b) => (labels[label[a.node]] < labels[label[b.node]] ? -1 : 1)));
  }

  /**
   * What is the box's own, and none of its children's.
   * @param {Branch} branch
   */
  selfOf(branch) {
    return this.childrenOf(branch).reduce((rest, child) => rest - child.now, branch.now);
  }

  /**
   * Goes down a path of labels for as long as it weighs something.
   * @param {number[]} path
   */
  follow(path) {
    let branch = this.root;
    for (const label of path) {
      const next = this.childrenOf(branch).find(({ node }) => this.tree.label[node] === label);
      if (!next) break;
      branch = next;
    }
    return branch;
  }

  /**
   * @param {Branch | null} parent
   * @param {number} node
   * @returns {Branch}
   */
  #whole(parent, node) {
    return {
      parent,
      depth: parent ? parent.depth + 1 : 0,
      node,
      now: this.now.total[node],
      base: this.base?.total[node] ?? 0,
      width: this.width.total[node],
    };
  }

  /** @param {Branch} branch */
  #callees(branch) {
    const { firstChild, nextSibling } = this.tree;
    const children = [];
    for (let node = firstChild[branch.node]; node; node = nextSibling[node])
      if (this.width.total[node] > 0) children.push(this.#whole(branch, node));
    return children;
  }

  /** @param {Branch} branch */
  #callers(branch) {
    const { parent, label } = this.tree;
    const [now, base, width] = [this.now.self, this.base?.self, this.width.self];
    const tips = branch.tips ?? weighedNodes(this.width);
    const rests = branch.rests ?? tips;
    /** @type {Map<number, Branch & {tips: number[], rests: number[], widest: number}>} */
    const children = new Map();
    /** @type {ReturnType<typeof children.get>} neighbours mostly share one */
    let child;
    for (let i = 0; i < tips.length; i++) {
      const tip = tips[i];
      const node = rests[i];
      if (node === 0) continue;
      if (!child || label[child.node] !== label[node]) child = children.get(label[node]);
      if (!child) {
        child = {
          parent: branch,
          depth: branch.depth + 1,
          node,
          now: 0,
          base: 0,
          width: 0,
          tips: [],
          rests: [],
          widest: 0,
        };
        children.set(label[node], child);
      }
      child.now += now[tip];
      child.base += base ? base[tip] : 0;
      child.width += width[tip];
      child.tips.push(tip);
      child.rests.push(parent[node]);
      if (width[tip] > child.widest) {
        child.node = node;
        child.widest = width[tip];
      }
    }
    return [...children.values()];
  }
}

/**
 * Those with a weight of their own.
 * @param {Weights} weights
 */
function weighedNodes({ nodes, self }) {
  const tips = [];
  for (let i = 0; i < nodes.length; i++) if (self[nodes[i]] > 0) tips.push(nodes[i]);
  return tips;
}

/**
 * The branches from the one under the root down to this one.
 * @param {Branch} branch
 */
export function lineOf(branch) {
  const line = [];
  for (; branch.parent; branch = branch.parent) line.push(branch);
  return line.reverse();
}

/**
 * Marks the stacks that pass through a box, in any dump.
 * @param {Tree} tree
 * @param {number[]} path the labels that lead to it
 * @param {boolean} inverted
 */
export function markPath({ parent, label }, path, inverted) {
  const marks = new Int32Array(parent.length);
  const matched = new Int32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    let length = inverted ? 0 : matched[parent[node]];
    if (inverted) for (let at = node; label[at] === path[length]; at = parent[at]) length++;
    else if (length >= 0 && length < path.length)
      length = label[node] === path[length] ? length + 1 : -1;
    matched[node] = length;
    marks[node] = Number(length === path.length);
  }
  return marks;
}

/**
 * Marks the stacks that have a label anywhere.
 * @param {Tree} tree
 * @param {number} label
 */
export function markLabel(tree, label) {
  return markStacks(tree, new Int32Array(tree.plan.labels.length).fill(1, label, label + 1));
}
