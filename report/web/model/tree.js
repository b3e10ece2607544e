// A history's stacks after the filters. The tree is the same for every dump, so it is built once
// per change of filter, and a step in time only weighs it again.

import { numberDistinct } from '#report/web/model/distinct.js';
import { FOCUS, HIDE, IGNORE, OWNED, SHOW_FROM } from '#report/web/model/filter.js';

/** @import { Plan } from '#report/web/model/filter.js' */
/** @import { Stacks } from '#report/web/model/history.js' */

/**
 * @typedef {object} Tree Node 0 is the root, and a parent comes before its children.
 * @property {Plan} plan
 * @property {Int32Array} parent
 * @property {Int32Array} label
 * @property {Int32Array} frame of the stacks merged here, the busiest one's
 * @property {Int32Array} site likewise
 * @property {Int32Array} firstChild 0 if there is none
 * @property {Int32Array} nextSibling 0 if there is none
 * @property {Uint8Array} outermost whether no ancestor has the node's label
 * @property {Int32Array} caller the nearest node at or above it that is no allocator
 * @property {Int32Array} owner the nearest that is the app's; or else the caller
 * @property {Int32Array} nodeOfStack where each stack of the history went; -1 if it was dropped
 * @property {Int32Array} ends the nodes that some stack went to
 * @property {Int32Array} endOfStack as nodeOfStack, but a place in `ends`
 * @property {{nodes: Int32Array, starts: Int32Array}} byLabel the outermost nodes, label by label
 */

/**
 * A tree that grows to hold some stacks. Most nodes are first children, which are found through
 * their parents. Only the others are in a hash table, so it stays small enough to be quick.
 * @param {Stacks} stacks
 */
function treeBuilder(stacks) {
  const size = stacks.parent.length;
  let forks = 1;
  for (let i = 1; i < size; i++) if (stacks.parent[i] !== i - 1) forks++;
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * forks)));
  const [parent, label, firstChild, nextSibling] = [0, 0, 0, 0].map(() => new Int32Array(size + 1));
  let count = 1;
  parent[0] = label[0] = -1;

  /** @type {(under: number, named: number) => number} */
  const add = (under, named) => {
    const first = firstChild[under];
    parent[count] = under;
    label[count] = named;
    if (first) {
      nextSibling[count] = nextSibling[first];
      nextSibling[first] = count;
    } else {
      firstChild[under] = count;
    }
    return count++;
  };

  /** @type {(under: number, named: number) => number} adds it if it is new */
  const child = (under, named) => {
    const first = firstChild[under];
    if (!first) return add(under, named);
    if (label[first] === named) return first;
    const hash = Math.imul(under ^ Math.imul(named, 0x85ebca6b), 0x9e3779b1);
    let slot = (hash ^ (hash >>> 15)) & (slots.length - 1);
    while (slots[slot] && (parent[slots[slot]] !== under || label[slots[slot]] !== named))
      slot = (slot + 1) & (slots.length - 1);
    return (slots[slot] ||= add(under, named));
  };
  return { parent, label, firstChild, nextSibling, child, count: () => count };
}

/**
 * Merges stacks by their labels.
 * @param {Stacks} stacks
 * @param {Plan} plan
 * @param {boolean} isMemory
 */
function merge(stacks, plan, isMemory) {
  const size = stacks.parent.length;
  const { parent, label, firstChild, nextSibling, child, count } = treeBuilder(stacks);
  const [frame, site, busiest] = [0, 0, 0].map(() => new Int32Array(size + 1));
  const hidden = child(0, plan.label[plan.frames.length - 1]);
  frame[0] = site[0] = site[hidden] = -1;
  frame[hidden] = plan.frames.length - 1;

  const seen = new Uint8Array(size);
  const reached = new Int32Array(size);
  for (let i = 1; i < size; i++) {
    const flags = plan.flags[stacks.frame[i]];
    const named = plan.label[stacks.frame[i]];
    const above = reached[stacks.parent[i]];
    seen[i] = seen[stacks.parent[i]] | flags;
    if (seen[i] & IGNORE || !(seen[i] & SHOW_FROM)) continue;
    reached[i] = above;
    if (flags & HIDE) continue;
    const { origin, library, package: inPackage } = plan.frames[stacks.frame[i]];
    const isPassedOver = origin !== 'app' && (seen[i] & OWNED || !(library || inPackage));
    if (origin === 'app') seen[i] |= OWNED;
    if (plan.grouped && above && (label[above] === named || (isMemory && isPassedOver))) continue;
    const node = (reached[i] = child(above, named));
    if (busiest[node] && stacks.activity[i] <= stacks.activity[busiest[node]]) continue;
    busiest[node] = i;
    frame[node] = stacks.frame[i];
    site[node] = plan.grouped ? -1 : stacks.site[i];
  }
  const passes = (/** @type {number} */ lastNode) =>
    (seen[lastNode] & (FOCUS | SHOW_FROM | IGNORE)) === (FOCUS | SHOW_FROM);
  const cut = (/** @type {Int32Array} */ array) => array.subarray(0, count());
  return {
    plan,
    parent: cut(parent),
    label: cut(label),
    frame: cut(frame),
    site: cut(site),
    firstChild: cut(firstChild),
    nextSibling: cut(nextSibling),
    nodeOfStack: stacks.lastNode.map((lastNode) =>
      passes(lastNode) ? reached[lastNode] || hidden : -1,
    ),
  };
}

/**
 * Walks the tree depth first, without recursion, counting the labels on the way down.
 * @param {Pick<Tree, 'plan' | 'parent' | 'label' | 'firstChild' | 'nextSibling'>} tree
 */
function findOutermost({ plan, parent, label, firstChild, nextSibling }) {
  const outermost = new Uint8Array(parent.length);
  const open = new Int32Array(plan.labels.length);
  for (let node = firstChild[0]; node;) {
    outermost[node] = Number(open[label[node]]++ === 0);
    let next = firstChild[node];
    for (; !next && node; node = parent[node]) {
      open[label[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return outermost;
}

/**
 * A counting sort.
 * @param {Pick<Tree, 'plan' | 'label'>} tree
 * @param {Uint8Array} outermost
 */
function sortByLabel({ plan, label }, outermost) {
  const starts = new Int32Array(plan.labels.length + 1);
  for (let node = 1; node < label.length; node++) starts[label[node]] += outermost[node];
  for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
  const nodes = new Int32Array(starts[plan.labels.length]);
  for (let node = label.length - 1; node > 0; node--)
    if (outermost[node]) nodes[--starts[label[node]]] = node;
  return { nodes, starts };
}

/**
 * @param {Stacks} stacks
 * @param {Plan} plan
 * @param {boolean} isMemory if not, an allocator's weight is its own
 * @returns {Tree}
 */
export function buildTree(stacks, plan, isMemory) {
  const merged = merge(stacks, plan, isMemory);
  const { parent, frame } = merged;
  const [caller, owner] = [0, 0].map(() => new Int32Array(parent.length));
  const isAllocator = Uint8Array.from(plan.frames, (each) =>
    Number(isMemory && each.allocates_for_caller),
  );
  const isApp = Uint8Array.from(plan.frames, (each) =>
    Number(each.origin === 'app' && !each.allocates_for_caller),
  );

  for (let node = 1; node < parent.length; node++) {
    const above = parent[node];
    caller[node] = above && isAllocator[frame[node]] ? caller[above] : node;
    owner[node] =
      above && !isApp[frame[node]] && isApp[frame[owner[above]]] ? owner[above] : caller[node];
  }
  const outermost = findOutermost(merged);
  const byLabel = sortByLabel(merged, outermost);
  const { distinct: ends, places: endOfStack } = numberDistinct(merged.nodeOfStack, parent.length);
  return { ...merged, caller, owner, outermost, byLabel, ends, endOfStack };
}

/**
 * For each node, the union of the bits of the labels on its stack.
 * @param {Tree} tree
 * @param {Int32Array} bitsOfLabel
 * @param {Int32Array} marks an earlier result to write over
 */
export function markStacks({ parent, label }, bitsOfLabel, marks = new Int32Array(parent.length)) {
  for (let node = 1; node < parent.length; node++)
    marks[node] = marks[parent[node]] | bitsOfLabel[label[node]];
  return marks;
}

/**
 * The nodes from the outermost down to this one.
 * @param {Tree} tree
 * @param {number} node
 */
export function stackOf({ parent }, node) {
  const nodes = [];
  for (; node > 0; node = parent[node]) nodes.push(node);
  return nodes.reverse();
}
