// The boxes of a flame graph, made only when their parent is opened. Turned bottom-up, a tree of a
// million nodes would have tens of millions, of which a few thousand are wide enough to see.

import { Callers } from '#report/web/model/callers.js';
import { remember } from '#report/web/model/remember.js';
import { markStacks } from '#report/web/model/tree.js';

/** @import { Group } from '#report/web/model/callers.js' */
/** @import { Tree } from '#report/web/model/tree.js' */
/** @import { Weights } from '#report/web/model/weights.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

const callersOf = remember((/** @type {Tree} */ tree) => new Callers(tree));

/** Valid until others are made of the same tree. */
export class Branches {
  /** @type {Callers | undefined} */
  #callers;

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
    this.#callers = inverted ? callersOf(tree) : undefined;
    this.#callers?.weigh({ now, base, width });
    /** @type {Branch} */
    this.root = { ...this.#whole(null, 0), group: this.#callers?.root };
  }

  /**
   * In the order of their labels, so that they keep their places from dump to dump.
   * @param {Branch} branch
   */
  childrenOf(branch) {
    if (branch.children) return branch.children;
    const { label, plan } = this.tree;
    const children = branch.group ? this.#callersOf(branch, branch.group) : this.#calleesOf(branch);
    if (children.length > 1)
      children.sort((a, b) => plan.rank[label[a.node]] - plan.rank[label[b.node]]);
    return (branch.children = children);
  }

  /**
   * The node whose source line and callers best describe a box: bottom-up, that on its widest stack.
   * @param {Branch} branch
   */
  nodeOf({ node, depth, group }) {
    if (!this.#callers || !group || depth === 0) return node;
    let widest = this.#callers.heaviestEnd(group, this.width);
    while (--depth > 0) widest = this.tree.parent[widest];
    return widest;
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
      children: undefined,
      group: undefined,
    };
  }

  /** @param {Branch} branch */
  #calleesOf(branch) {
    const { firstChild, nextSibling } = this.tree;
    const children = [];
    for (let node = firstChild[branch.node]; node; node = nextSibling[node])
      if (this.width.total[node] > 0) children.push(this.#whole(branch, node));
    return children;
  }

  /**
   * @param {Branch} parent
   * @param {Group} opened
   */
  #callersOf(parent, opened) {
    const callers = /** @type {Callers} */ (this.#callers);
    /** @type {Branch[]} */
    const children = [];
    for (const group of callers.open(opened)) {
      const width = callers.weightOf(group, 'width');
      if (width === 0) continue;
      children.push({
        parent,
        depth: parent.depth + 1,
        node: group.node,
        now: callers.weightOf(group, 'now'),
        base: callers.weightOf(group, 'base'),
        width,
        children: undefined,
        group,
      });
    }
    return children;
  }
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
