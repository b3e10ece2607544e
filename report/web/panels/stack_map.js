// The largest stacks, a row each, with a column for each dump.

import { remember } from '#report/web/model/remember.js';
import { dumpSpanText } from '#report/web/model/span.js';
import { curvesOf, indexesOfLargest, peaksOf } from '#report/web/model/sums.js';
import { stackOf } from '#report/web/model/tree.js';
import { ownerSwitch } from '#report/web/panels/hot_spots.js';
import { labelOf } from '#report/web/panels/wording.js';
import { button } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';
import { HeatMap } from '#report/web/ui/heat_map.js';
import { largestOf } from '#report/web/ui/scale.js';
import { currentTheme } from '#report/web/ui/theme.js';
import { figures } from '#report/web/ui/tooltip.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Tab } from '#report/web/panels/tabs.js' */

const MOST_ROWS = 15;
const ROW_HEIGHT = 22;

/**
 * The nodes that were ever charged the most, and their curves.
 * @param {Scene['source']} source
 * @param {Int32Array} charged
 */
function largestStacks(source, charged) {
  const { tree, ledger, steps } = source;
  const groups = tree.nodeOfStack.map((node) => (node < 0 ? -1 : charged[node]));
  const nodes = indexesOfLargest(peaksOf(ledger, steps, groups, charged.length).peak, MOST_ROWS);
  const bits = new Int32Array(charged.length);
  nodes.forEach((node, row) => (bits[node] = 1 << row));
  return {
    nodes,
    curves: curvesOf(
      source,
      charged.map((node) => bits[node]),
      nodes.length,
    ),
  };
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
      const { nodes, curves: totals } = largestStacks(source, charged);
      const isPerDump = scene.metric === 'allocated';
      const curves = totals.map((curve) =>
        isPerDump ? curve.map((value, i) => value - (curve[i - 1] ?? 0)) : curve,
      );
      const peaks = curves.map(largestOf);
      const columns = source.steps.ends.length;
      rows = Math.max(nodes.length, 1);
      // Small stacks are paler, but not so pale that their shape is lost.
      const scales = peaks.map((peak) => (peak / largestOf(peaks)) ** 0.3 / peak);

      fill(
        names,
        nodes.map((node, row) => {
          const title = stackOf(source.tree, node)
            .slice(-12)
            .map((each) => labelOf(scene, each))
            .join('\n');
          const pick = button(labelOf(scene, node), () => update(selectStack(scene, node)), {
            class: 'plain clipped',
            title,
          });
          const parent = source.tree.parent[node];
          if (parent > 0)
            pick.append(html('span', { class: 'muted place' }, `in ${labelOf(scene, parent)}`));
          return html('div', {}, pick, html('span', { class: 'muted' }, scene.format(peaks[row])));
        }),
      );
      map.draw({
        rows,
        columns,
        rowHeight: ROW_HEIGHT,
        heat: Float64Array.from(
          { length: nodes.length * columns },
          (_, cell) => curves[cell % rows][Math.floor(cell / rows)] * scales[cell % rows],
        ),
        columnLabel: (column) => `${column + 1}`,
        describe: (column, row) =>
          nodes.length === 0
            ? ['No stacks']
            : [
                html('strong', {}, labelOf(scene, nodes[row])),
                figures([
                  [
                    `${isPerDump ? 'Up to' : 'At'} dump ${column + 1}`,
                    scene.format(curves[row][column]),
                  ],
                ]),
              ],
      });
    },
  );

  /** @param {Scene} next */
  function render(next) {
    scene = next;
    const { span, baseSpan, tree, view } = scene;
    draw(scene.source, view.rows === 'all' ? tree.caller : tree.owner, currentTheme());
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
