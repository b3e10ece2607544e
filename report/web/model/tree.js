// A history's stacks after the filters. The tree is the same for every dump, so it is built once
// per change of filter, and a step in time only weighs it again.

import { numberDistinct } from '#report/web/model/distinct.js';
import { FOCUS, HIDE, IGNORE, SHOW_FROM } from '#report/web/model/filter.js';

/** @import { Plan } from '#report/web/model/filter.js' */
/** @import { Stacks } from '#report/web/model/history.js' */
/** @import { Frame } from '#report/web/model/report.js' */

/**
 * @typedef {object} Tree Node 0 is the root, and a parent comes before its children.
 * @property {Plan} plan
 * @property {Int32Array} parent
 * @property {Int32Array} label
 * @property {Int32Array} frame of the stacks merged here, the bulkiest one's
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
 * As in analysis/tree.c.
 * @param {Frame} frame
 */
function allocatesForCaller(frame) {
  return frame.is_allocator || frame.package === 'std' || frame.package === '__gnu_cxx';
}

/**
 * Merges stacks by their labels, through an open-addressed table of (parent, label).
 * @param {Stacks} stacks
 * @param {Plan} plan
 */
function merge(stacks, plan) {
  const historySize = stacks.parent.length;
  const [parent, label, frame, site] = [0, 0, 0, 0].map(() => new Int32Array(historySize + 1));
  const bulk = new Float64Array(historySize + 1).fill(-1);
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * historySize + 2)));
  let count = 1;
  parent[0] = label[0] = frame[0] = site[0] = -1;

  /** @type {(under: number, ofFrame: number, stack: number) => number} */
  const child = (under, ofFrame, stack) => {
    const named = plan.label[ofFrame];
    const hash = Math.imul(under ^ Math.imul(named, 0x85ebca6b), 0x9e3779b1);
    let slot = (hash ^ (hash >>> 15)) & (slots.length - 1);
    while (slots[slot] && (parent[slots[slot]] !== under || label[slots[slot]] !== named))
      slot = (slot + 1) & (slots.length - 1);
    const node = (slots[slot] ||= count++);
    if (stacks.bulk[stack] > bulk[node]) {
      parent[node] = under;
      label[node] = named;
      frame[node] = ofFrame;
      site[node] = plan.grouped ? -1 : stacks.site[stack];
      bulk[node] = stacks.bulk[stack];
    }
    return node;
  };

  const hidden = child(0, plan.frames.length - 1, 0);
  const seen = new Uint8Array(historySize);
  const reached = new Int32Array(historySize);
  const went = new Int32Array(historySize).fill(-1);
  for (let i = 1; i < historySize; i++) {
    const flags = plan.flags[stacks.frame[i]];
    const above = reached[stacks.parent[i]];
    seen[i] = seen[stacks.parent[i]] | flags;
    if (seen[i] & IGNORE || !(seen[i] & SHOW_FROM)) continue;
    const joins = flags & HIDE || (plan.grouped && label[above] === plan.label[stacks.frame[i]]);
    reached[i] = joins ? above : child(above, stacks.frame[i], i);
    if (seen[i] & FOCUS) went[i] = reached[i] || hidden;
  }
  const cut = (/** @type {Int32Array} */ array) => array.subarray(0, count);
  return {
    parent: cut(parent),
    label: cut(label),
    frame: cut(frame),
    site: cut(site),
    nodeOfStack: stacks.tip.map((tip) => went[tip]),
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
  const merged = merge(stacks, plan);
  const { parent, frame } = merged;
  const [firstChild, nextSibling, caller, owner] = [0, 0, 0, 0].map(
    () => new Int32Array(parent.length),
  );
  const isAllocator = Uint8Array.from(plan.frames, (each) =>
    Number(isMemory && allocatesForCaller(each)),
  );
  const isApp = Uint8Array.from(plan.frames, (each) =>
    Number(each.origin === 'app' && !each.is_allocator),
  );

  for (let node = 1; node < parent.length; node++) {
    const above = parent[node];
    nextSibling[node] = firstChild[above];
    firstChild[above] = node;
    caller[node] = above && isAllocator[frame[node]] ? caller[above] : node;
    owner[node] = !isApp[frame[node]] && isApp[frame[owner[above]]] ? owner[above] : caller[node];
  }
  const linked = { ...merged, plan, firstChild, nextSibling };
  const outermost = findOutermost(linked);
  const byLabel = sortByLabel(linked, outermost);
  const { distinct: ends, places: endOfStack } = numberDistinct(merged.nodeOfStack, parent.length);
  return { ...linked, caller, owner, outermost, byLabel, ends, endOfStack };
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
