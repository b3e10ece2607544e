// Lays out and paints a flame graph. Boxes too narrow to see are merged here and nowhere else, so
// every figure stays exact.

import { formatChange } from '#report/web/ui/format.js';
import { currentTheme, themeValue } from '#report/web/ui/theme.js';
import { lineOf } from '#report/web/viewer/graph.js';
import { changeColor, INK, MATCH, NEUTRAL } from '#report/web/viewer/palette.js';

/** @import { Branch, Graph } from '#report/web/viewer/graph.js' */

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

/**
 * @param {Graph} graph
 * @param {Box} parent
 * @param {number} scale pixels for each unit of weight
 * @param {Box[]} row gets the children
 */
function layOutChildren(graph, parent, scale, row) {
  let { x } = parent;
  /** @type {Box | undefined} */
  let others;
  for (const branch of graph.childrenOf(parent.branch)) {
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
 * @param {Graph} graph
 * @param {number} width in pixels
 * @returns {Generator<Box[], void>}
 */
export function* layOut(graph, width) {
  const { root, zoomed, fullWeight } = graph;
  const scale = width / (fullWeight || 1);
  for (const branch of [root, ...lineOf(zoomed)].slice(0, -1)) yield [{ branch, x: 0, width }];
  /** @type {Box[]} */
  let row = [{ branch: zoomed, x: 0, width: zoomed.width * scale }];
  while (row.length > 0) {
    yield row;
    const parents = row;
    row = [];
    for (const box of parents) if (!box.merged) layOutChildren(graph, box, scale, row);
  }
}

/**
 * @param {Graph} graph
 * @param {Box} box
 */
export function showsMatch(graph, { branch, merged }) {
  return merged ? merged.some(graph.holdsMatch) : graph.isMatch(branch);
}

/**
 * @param {Graph} graph
 * @param {Box} box
 */
function fillOf(graph, box) {
  const { branch, merged } = box;
  if (graph.search && showsMatch(graph, box)) return MATCH;
  if (merged) return NEUTRAL;
  return graph.baseName ? changeColor(branch.now, branch.base) : (graph.colorOf(branch) ?? NEUTRAL);
}

/**
 * The first label that fits, or else as much of the last as does.
 * @param {CanvasRenderingContext2D} context
 * @param {string[]} labels
 * @param {number} room
 */
function fit(context, labels, room) {
  let [text, width] = ['', 0];
  for (const label of labels) {
    if (label !== text) [text, width] = [label, context.measureText(label).width];
    if (width <= room) return text;
  }
  // Characters differ in width, so a cut in proportion may not be enough.
  const characters = [...text];
  while (width > room && characters.length > 1) {
    characters.length = Math.max(Math.floor((characters.length * (room - 4)) / width), 0);
    text = `${characters.join('')}…`;
    width = context.measureText(text).width;
  }
  return characters.length > 1 ? text : '';
}

/**
 * In the context's colour.
 * @param {CanvasRenderingContext2D} context
 * @param {Graph} graph
 * @param {Box} box
 * @param {number} y
 */
function paintLabel(context, graph, { branch, x, width, merged }, y) {
  const labels = merged ? [`${merged.length} smaller`] : graph.labelsOf(branch);
  const text = fit(context, labels, width - 10);
  context.fillText(text, x + 5, y + 14);
  if (merged || text !== labels[0] || branch.now === branch.base) return;

  const { format, baseName } = graph;
  const figure = baseName ? formatChange(branch.now - branch.base, format) : format(branch.now);
  const figureWidth = context.measureText(figure).width;
  if (context.measureText(text).width + figureWidth + 24 > width) return;
  context.globalAlpha = 0.7;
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
 * @param {Graph} graph
 * @param {{boxes: Box[], y: number, faded: boolean}[]} rows
 */
export function paint(context, graph, rows) {
  context.font = `11.5px ${themeValue('sans')}`;
  context.letterSpacing = '0.01px'; // which turns ligatures off
  context.strokeStyle = themeValue('selected');
  context.lineWidth = 2;
  // On a dark page the palette would glare, and its grey most of all.
  const [strength, fadedStrength] = currentTheme() === 'dark' ? [0.9, 0.25] : [1, 0.6];
  const fadedInk = themeValue('ink');
  const outlines = new Path2D();
  for (const { boxes, y, faded } of rows) {
    for (const box of boxes) {
      if (box.width < 0.25 && !(graph.search && showsMatch(graph, box))) continue;
      const x = Math.round(box.x);
      const width = Math.max(Math.round(box.x + box.width) - x - 1, 1);
      const color = fillOf(graph, box);
      context.fillStyle = color;
      context.globalAlpha = faded ? fadedStrength : color === NEUTRAL ? strength ** 3 : strength;
      paintBox(context, x, y, width);
      context.globalAlpha = 1;
      if (width >= LEAST_LABEL_WIDTH) {
        context.fillStyle = faded ? fadedInk : INK;
        paintLabel(context, graph, box, y);
      }
      if (!box.merged && graph.isSelected(box.branch))
        outlines.roundRect(x + 1, y + 1, Math.max(width - 2, 0), ROW_HEIGHT - 3, 2);
    }
  }
  context.globalAlpha = 1;
  context.stroke(outlines);
}
