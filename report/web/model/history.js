// A heap's every stack as one tree, and a log of what changed in it, in order of time. A dump,
// a range of dumps and a stretch of samples are all just a run of the change log's entries.

import { numberDistinct } from '#report/web/model/distinct.js';
import { countBelow } from '#report/web/ui/scale.js';

/** @import { Column, Report, StoredHistory } from '#report/web/model/report.js' */

/**
 * @typedef {object} Stacks Node 0 is the root, and a parent comes before its children.
 * @property {Int32Array} parent
 * @property {Int32Array} frame
 * @property {Int32Array} site -1 if unknown
 * @property {Float64Array} activity how much ever happened at or under the node
 * @property {Int32Array} lastNode by stack: its innermost node. Most nodes are the last of none
 *
 * @typedef {object} History
 * @property {StoredHistory} stored
 * @property {Stacks} stacks
 * @property {Uint8Array | undefined} behaviour by stack
 * @property {Int32Array} stack by change
 * @property {Float64Array | undefined} time by change, for samples that have times
 *
 * @typedef {object} ChangeLog One measure of a history.
 * @property {Int32Array} stack
 * @property {Float64Array} weight
 *
 * @typedef {object} Steps The points of a curve.
 * @property {number[]} times
 * @property {number[]} ends for each, the first entry of the change log that comes after it
 * @property {boolean} running whether a point counts those before it too
 */

export const BEHAVIOURS = ['steady', 'growing', 'levelled', 'spike', 'churn'];

const SAMPLE_STEPS = 100;

/**
 * @param {Report} report
 * @param {StoredHistory} stored
 * @returns {History}
 */
export function loadHistory(report, stored) {
  const { indexes } = report;
  const parent = indexes(stored.parent_distance);
  for (let i = 0; i < parent.length; i++) parent[i] = i - parent[i];

  const node = indexes(stored.node);
  const size = report.column(stored.allocated_size ?? stored.size);
  const activity = new Float64Array(parent.length);
  for (let i = 0; i < node.length; i++) activity[node[i]] += Math.abs(size[i]);
  for (let i = parent.length - 1; i > 0; i--) activity[parent[i]] += activity[i];

  const { distinct: lastNode, places: stack } = numberDistinct(node, parent.length);
  const behaviour = stored.behaviour && indexes(stored.behaviour);
  return {
    stored,
    stacks: {
      parent,
      frame: indexes(stored.frame),
      site: indexes(stored.site),
      activity,
      lastNode,
    },
    behaviour: behaviour && new Uint8Array(lastNode.map((each) => behaviour[each])),
    stack,
    time: stored.time && report.column(stored.time),
  };
}

/**
 * @param {Report} report
 * @param {History} history
 * @param {Column} measure
 * @param {string} behaviour only stacks that have it count, unless it is empty
 * @param {Set<number> | undefined} threads only their samples count
 * @param {Uint8Array} [kept] by stack: whether it counts
 * @returns {ChangeLog}
 */
export function loadChangeLog(report, history, measure, behaviour, threads, kept) {
  const { stack, stored } = history;
  const weight = report.column(measure);
  const wanted = BEHAVIOURS.indexOf(behaviour);
  if (history.behaviour && wanted >= 0)
    for (let i = 0; i < stack.length; i++)
      if (history.behaviour[stack[i]] !== wanted) weight[i] = 0;
  if (kept) for (let i = 0; i < stack.length; i++) if (!kept[stack[i]]) weight[i] = 0;
  if (stored.thread && threads) {
    const thread = report.column(stored.thread);
    for (let i = 0; i < stack.length; i++) if (!threads.has(thread[i])) weight[i] = 0;
  }
  return { stack, weight };
}

/**
 * A heap's dumps, or equal slices of the time that samples cover.
 * @param {History} history
 * @param {{time: number}[]} dumps
 * @param {number} duration
 * @returns {Steps}
 */
export function stepsOf({ stored, time }, dumps, duration) {
  if (!time)
    return {
      times: dumps.map((dump) => dump.time),
      ends: stored.dump_ends.slice(1),
      running: true,
    };
  const slice = (duration + 1) / SAMPLE_STEPS;
  const times = Array.from({ length: SAMPLE_STEPS }, (_, i) => (i + 0.5) * slice);
  return {
    times,
    ends: times.map((middle) => countBelow(time, middle + slice / 2)),
    running: false,
  };
}

/** Each stack's sum over a run of a change log. Moving the run costs only the entries that differ. */
export class RangeSums {
  #changeLog;
  #sums;
  #from = 0;
  #to = 0;

  /**
   * @param {ChangeLog} changeLog
   * @param {number} stackCount
   */
  constructor(changeLog, stackCount) {
    this.#changeLog = changeLog;
    this.#sums = new Float64Array(stackCount);
  }

  /**
   * The sums of the entries from `from` up to `to`, valid until the next move.
   * @param {number} from
   * @param {number} to
   */
  moveTo(from, to) {
    this.#add(from, this.#from);
    this.#add(this.#to, to);
    [this.#from, this.#to] = [from, to];
    return this.#sums;
  }

  /**
   * Subtracts the entries instead, if their ends are the wrong way round.
   * @param {number} from
   * @param {number} to
   */
  #add(from, to) {
    const { stack, weight } = this.#changeLog;
    const sums = this.#sums;
    for (let i = from; i < to; i++) sums[stack[i]] += weight[i];
    for (let i = to; i < from; i++) sums[stack[i]] -= weight[i];
  }
}
