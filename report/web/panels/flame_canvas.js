// Lays out and paints a flame graph. Boxes too narrow to see are merged here and nowhere else, so
// every figure stays exact.

import { lineOf } from '#report/web/model/branches.js';
import { changeColor, INK, MATCH, nameColor, NEUTRAL } from '#report/web/panels/palette.js';
import { currentTheme, themeValue } from '#report/web/ui/theme.js';

/** @import { Branch, Branches } from '#report/web/model/branches.js' */
/** @import { Plan } from '#report/web/model/filter.js' */
/** @import { Scene } from '#report/web/model/scene.js' */

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {number} x
 * @property {number} width
 * @property {Branch[]} [merged] all that it stands for, if that is too narrow to draw
 */

export const ROW_HEIGHT = 21;
const LEAST_WIDTH = 2;
const LEAST_ROUNDED_WIDTH = 12;
const LEAST_LABEL_WIDTH = 30;
/** A Java package, or the C++ namespaces outside the last. */
const QUALIFIERS = /^(?:[a-z]\w*\.)+(?=[A-Z])|^(?:\w+::)+(?=\w+::)/;

/**
 * @param {Branches} branches
 * @param {Box} parent
 * @param {number} scale pixels for each unit of weight
 * @param {Box[]} row gets the children
 */
function layOutChildren(branches, parent, scale, row) {
  let { x } = parent;
  /** @type {Box | undefined} */
  let others;
  for (const branch of branches.childrenOf(parent.branch)) {
    const width = branch.width * scale;
    if (width >= LEAST_WIDTH) {
      row.push({ branch, x, width });
      others = undefined;
    } else if (others) {
      others.width += width;
      others.merged?.push(branch);
    } else {
      row.push((others = { branch, x, width, merged: [branch] }));
    }
    x += width;
  }
}

/**
 * The boxes, row by row from the root, and only as far as they are asked for.
 * @param {Branches} branches
 * @param {Branch} zoomed
 * @param {number} width in pixels
 * @param {number} fullWeight what would fill that width
 * @returns {Generator<Box[], void>}
 */
export function* layOut(branches, zoomed, width, fullWeight) {
  const scale = width / (fullWeight || 1);
  for (const branch of [branches.root, ...lineOf(zoomed)].slice(0, -1))
    yield [{ branch, x: 0, width }];
  /** @type {Box[]} */
  let row = [{ branch: zoomed, x: 0, width: zoomed.width * scale }];
  while (row.length > 0) {
    yield row;
    const parents = row;
    row = [];
    for (const box of parents) if (!box.merged) layOutChildren(branches, box, scale, row);
  }
}

/** @type {WeakMap<Plan, string[]>} */
const colorsByPlan = new WeakMap();

/**
 * @param {Scene} scene
 * @param {Box} box
 */
function colorOf({ tree, branches, baseSpan, search }, { branch, merged }) {
  const { node, now, base } = branch;
  const { plan } = tree;
  if ((merged ?? [branch]).some((each) => search?.hits[tree.label[each.node]])) return MATCH;
  if (merged) return NEUTRAL;
  if (baseSpan) return changeColor(now, base);
  if (node === 0) return NEUTRAL;

  const colors = colorsByPlan.get(plan) ?? Array(plan.frames.length);
  colorsByPlan.set(plan, colors);
  const isMixed = plan.origin[tree.label[node]] === 'mixed';
  const index = tree.frame[isMixed ? branches.nodeOf(branch) : node];
  const frame = plan.frames[index];
  return (colors[index] ??= nameColor(
    frame.origin,
    plan.grouped ? plan.labels[tree.label[node]] : frame.short_name,
  ));
}

/**
 * Drops a name's qualifiers before it cuts the name itself.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function fit(context, text, room) {
  if (context.measureText(text).width <= room) return text;
  const tail = text.replace(QUALIFIERS, '');
  const width = context.measureText(tail).width;
  if (width <= room) return tail;
  const length = Math.floor((tail.length * (room - 12)) / width);
  return length > 1 ? `${tail.slice(0, length)}…` : '';
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Box} box
 * @param {number} y
 */
function paintLabel(context, { tree, format, baseSpan }, { branch, x, width, merged }, y) {
  const name = branch.node ? tree.plan.labels[tree.label[branch.node]] : 'all';
  const text = fit(context, merged ? `${merged.length} smaller` : name, width - 10);
  context.fillStyle = INK;
  context.fillText(text, x + 5, y + 14);
  if (merged || text !== name) return;

  const change = branch.now - branch.base;
  const figure = baseSpan ? (change > 0 ? '+' : '') + format(change) : format(branch.now);
  const figureWidth = context.measureText(figure).width;
  if (context.measureText(text).width + figureWidth + 24 > width) return;
  context.fillStyle = `${INK}b0`;
  context.fillText(figure, x + width - figureWidth - 7, y + 14);
}

/**
 * Most boxes are slivers, and a rectangle costs far less than a path.
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function paintBox(context, x, y, width) {
  if (width < LEAST_ROUNDED_WIDTH) {
    context.fillRect(x, y, width, ROW_HEIGHT - 1);
    return;
  }
  context.beginPath();
  context.roundRect(x, y, width, ROW_HEIGHT - 1, 3);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {{boxes: Box[], y: number, faded: boolean}[]} rows
 * @param {(branch: Branch) => boolean} isSelected
 */
export function paint(context, scene, rows, isSelected) {
  context.font = `11.5px ${themeValue('sans')}`;
  context.letterSpacing = '0.01px'; // which turns ligatures off
  context.strokeStyle = themeValue('selected');
  context.lineWidth = 2;
  // On a dark page the palette would glare, and its grey most of all.
  const strength = currentTheme() === 'dark' ? 0.9 : 1;
  const outlines = new Path2D();
  for (const { boxes, y, faded } of rows) {
    for (const box of boxes) {
      if (box.width < 0.25) continue;
      const x = Math.round(box.x);
      const width = Math.max(Math.round(box.x + box.width) - x - 1, 1);
      const color = colorOf(scene, box);
      context.fillStyle = color;
      context.globalAlpha = faded ? 0.6 : color === NEUTRAL ? strength ** 3 : strength;
      paintBox(context, x, y, width);
      context.globalAlpha = 1;
      if (width >= LEAST_LABEL_WIDTH) paintLabel(context, scene, box, y);
      if (!box.merged && isSelected(box.branch))
        outlines.roundRect(x + 1, y + 1, Math.max(width - 2, 0), ROW_HEIGHT - 3, 2);
    }
  }
  context.stroke(outlines);
}
