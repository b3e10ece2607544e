// Which of a heap's stacks are a suspect's. A filter by its name would take in others too: callers
// that do not leak, or every object of its class.

/** @import { History } from '#report/web/model/history.js' */
/** @import { Finding, Report } from '#report/web/model/report.js' */

/**
 * Those that a view can name by their place.
 * @param {Report} report
 */
export function listedFindings({ findings }) {
  return [...findings.suspects, ...findings.levelled];
}

/**
 * The one that a view names, if it is of this heap.
 * @param {Report} report
 * @param {string} place
 * @param {number} heapIndex
 */
export function chosenFinding(report, place, heapIndex) {
  const finding = place ? listedFindings(report)[Number(place)] : undefined;
  return finding?.heap === heapIndex && finding.path.length > 0 ? finding : undefined;
}

/**
 * By node, whether it is at or under one that passes a test.
 * @param {History['stacks']} stacks
 * @param {(node: number) => boolean} test asked of each node in order, unless one above it passed
 */
function markUnder({ parent }, test) {
  const marks = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++)
    marks[node] = marks[parent[node]] || Number(test(node));
  return marks;
}

/**
 * All that the holder's field leads to. If that has several suspects, as a list of listeners may,
 * each has only the paths through its own class.
 * @param {Report} report
 * @param {History} history
 * @param {Finding} finding
 */
function markJavaPaths(report, { stacks, stored }, finding) {
  const { path, named, holder, heap } = finding;
  const nameOf = (/** @type {number} */ node) => report.frames[stacks.frame[node]].short_name;
  const throughClass = markUnder(stacks, (node) => nameOf(node) === path[named].name);
  const held = path.findLastIndex(({ field }) => field === holder);
  const length = (holder && held >= 0 ? held : named) + 1;

  // By node: how many steps of the path lead to it, or -1. Dominators skip steps.
  const skips = stored === report.heaps[heap].retained;
  const steps = new Int32Array(stacks.parent.length);
  const underHolder = markUnder(stacks, (node) => {
    const above = steps[stacks.parent[node]];
    const fits = (/** @type {{name: string}} */ { name }, /** @type {number} */ i) =>
      (skips ? i >= above && i < length : i === above) && name === nameOf(node);
    steps[node] = (above < 0 ? -1 : path.findIndex(fits)) + 1 || -1;
    return steps[node] === length;
  });
  if (!underHolder.includes(1)) return throughClass;
  const isShared = listedFindings(report).some(
    (other) => other !== finding && other.heap === heap && other.holder === holder,
  );
  return isShared ? underHolder.map((mark, node) => mark & throughClass[node]) : underHolder;
}

/**
 * By stack, whether it is the finding's.
 * @param {Report} report
 * @param {History} history of its heap
 * @param {Finding | undefined} finding
 */
export function stacksOfFinding(report, history, finding) {
  if (!finding) return undefined;
  const marks =
    report.heaps[finding.heap].kind === 'java'
      ? markJavaPaths(report, history, finding)
      : new Uint8Array(history.stacks.parent.length);
  for (const node of report.indexes(finding.stacks)) marks[node] = 1;
  return Uint8Array.from(history.stacks.lastNode, (node) => marks[node]);
}
