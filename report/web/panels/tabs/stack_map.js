// The largest stacks, a row each, with a column for each dump.

import { remember } from '#report/web/model/remember.js';
import { dumpSpanText } from '#report/web/model/span.js';
import { curvesOf, indexesOfLargest, peaksOf } from '#report/web/model/sums.js';
import { stackOf } from '#report/web/model/tree.js';
import { ownerSwitch } from '#report/web/panels/tabs/hot_spots.js';
import { labelOf } from '#report/web/panels/lookups.js';
import { button } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';
import { HeatMap } from '#report/web/ui/heat_map.js';
import { largestOf } from '#report/web/ui/scale.js';
import { currentTheme } from '#report/web/ui/theme.js';
import { figures } from '#report/web/ui/tooltip.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Tab } from '#report/web/panels/tabs.js' */
/** @import { Grid } from '#report/web/ui/heat_map.js' */

/** @typedef {{node: number, curve: Float64Array, peak: number}} Row */

const MOST_ROWS = 15;
const ROW_HEIGHT = 22;

/**
 * The nodes that were ever charged the most, and their curves.
 * @param {Scene['source']} source
 * @param {Int32Array} charged
 * @param {boolean} perDump whether to give what each dump added
 * @returns {Row[]}
 */
function largestStacks(source, charged, perDump) {
  const { tree, changeLog, steps } = source;
  const groups = tree.nodeOfStack.map((node) => (node < 0 ? -1 : charged[node]));
  const nodes = indexesOfLargest(peaksOf(changeLog, steps, groups, charged.length).peak, MOST_ROWS);
  const bits = new Int32Array(charged.length);
  nodes.forEach((node, row) => (bits[node] = 1 << row));
  const marks = charged.map((node) => bits[node]);
  return curvesOf(source, marks, nodes.length).map((sums, row) => {
    const curve = perDump ? sums.map((sum, i) => sum - (sums[i - 1] ?? 0)) : sums;
    return { node: nodes[row], curve, peak: largestOf(curve) };
  });
}

/**
 * @param {Scene} scene
 * @param {Row} row
 * @param {() => void} choose
 */
function rowName(scene, { node, peak }, choose) {
  const stack = stackOf(scene.tree, node).map((each) => labelOf(scene, each));
  const title = stack.slice(-12).join('\n');
  const pick = button(labelOf(scene, node), choose, { class: 'plain clipped', title });
  if (stack.length > 1) pick.append(html('span', { class: 'muted place' }, `in ${stack.at(-2)}`));
  return html('div', {}, pick, html('span', { class: 'muted' }, scene.format(peak)));
}

/**
 * @param {Scene} scene
 * @param {Row[]} rows
 * @returns {Grid}
 */
function gridOf(scene, rows) {
  const columns = scene.steps.ends.length;
  const highest = largestOf(rows.map(({ peak }) => peak));
  const heat = new Float64Array(rows.length * columns);
  rows.forEach(({ curve, peak }, row) => {
    // Small stacks are paler, but not so pale that their shape is lost.
    const scale = (peak / highest) ** 0.3 / peak;
    curve.forEach((value, column) => (heat[column * rows.length + row] = value * scale));
  });
  /** @type {Grid['describe']} */
  const describe = (column, row) => {
    if (!rows[row]) return ['No stacks'];
    const name = html('strong', {}, labelOf(scene, rows[row].node));
    return [name, figures([[`Dump ${column + 1}`, scene.format(rows[row].curve[column])]])];
  };
  const columnLabel = (/** @type {number} */ column) => `${column + 1}`;
  return { rows: rows.length || 1, columns, rowHeight: ROW_HEIGHT, heat, columnLabel, describe };
}

/**
 * The changes that select a node's stack. Bottom-up it has no box, so its frame stands in.
 * @param {Scene} scene
 * @param {number} node
 */
function selectStack({ tree, view }, node) {
  const frames = stackOf(tree, node).map((each) => tree.frame[each].toString(36));
  return view.inverted ? { box: '', frame: frames.at(-1) } : { box: frames.join('.'), frame: '' };
}

/**
 * @param {Update} update
 * @returns {Tab}
 */
export function stackMapTab(update) {
  /** @type {Scene} */
  let scene;
  let rows = 1;
  const names = html('div', { class: 'row-names' });
  const map = new HeatMap('Stacks by dump', (first, last, event) =>
    update({
      [event.shiftKey ? 'base' : 'at']: dumpSpanText(
        Math.floor(first / rows) + 1,
        Math.floor(last / rows) + 1,
      ),
    }),
  );
  const element = html(
    'div',
    {},
    html('div', { class: 'labelled' }, names, map.element),
    html(
      'p',
      { class: 'caption' },
      'A column is a dump, and the size beside a stack is its peak. Drag across to choose a range.',
    ),
  );

  const draw = remember(
    (
      /** @type {Scene['source']} */ source,
      /** @type {Int32Array} */ charged,
      /** @type {string} */ _theme,
    ) => {
      const stacks = largestStacks(source, charged, scene.metric === 'allocated');
      rows = Math.max(stacks.length, 1);
      fill(
        names,
        stacks.map((stack) => rowName(scene, stack, () => update(selectStack(scene, stack.node)))),
      );
      map.draw(gridOf(scene, stacks));
    },
  );

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    const { span, baseSpan } = scene;
    draw(scene.source, scene.charged, currentTheme());
    map.outline(
      [baseSpan, span].flatMap((each) =>
        each
          ? {
              first: Math.max((each.isRange ? each.from : each.to) - 1, 0) * rows,
              last: each.to * rows - 1,
              color: each === span ? 'accent' : 'base',
            }
          : [],
      ),
    );
  }
  return {
    key: 'stacks',
    title: 'Stacks by dump',
    element,
    render,
    suits: ({ heap }) => heap.dumps.length > 1,
    tools: (current) => ownerSwitch(current, update),
  };
}
