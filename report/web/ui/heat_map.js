// A grid of cells, darker for more, on which to click and drag. Cells are numbered column by
// column, so a drag over a grid of time selects one unbroken run of them.

import { fill, html, prepareCanvas, watchWidth } from '#report/web/ui/dom.js';
import { watchPointer } from '#report/web/ui/pointer.js';
import { clamp } from '#report/web/ui/scale.js';
import { themeValue } from '#report/web/ui/theme.js';
import { showTooltip } from '#report/web/ui/tooltip.js';

/** @import { Child } from '#report/web/ui/dom.js' */
/** @import { Point } from '#report/web/ui/pointer.js' */

/**
 * @typedef {object} Grid
 * @property {number} rows
 * @property {number} columns
 * @property {number} rowHeight
 * @property {ArrayLike<number>} heat from 0 to 1, at `column * rows + row`
 * @property {boolean[]} [flagged] by column: it is hatched, as one that lacks data
 * @property {(column: number) => string} columnLabel
 * @property {(column: number, row: number) => Child[]} describe
 *
 * @typedef {{first: number, last: number, color: string}} Run Cells, and a colour of the theme.
 */

const AXIS_HEIGHT = 20;
const LEAST_COLUMN_WIDTH = 1;
const HATCH_SPACING = 10;

export class HeatMap {
  #cells = html('canvas');
  #outlines = html('canvas', { class: 'overlay' });
  /** @type {Grid | undefined} */
  #grid;
  /** @type {Run[]} */
  #runs = [];
  #width = 0;

  /**
   * @param {string} label what it shows, for those who cannot see it
   * @param {(first: number, last: number, event: PointerEvent) => void} select cells
   */
  constructor(label, select) {
    const surface = html('div', { role: 'img', 'aria-label': label });
    fill(surface, this.#cells, this.#outlines);
    this.element = html('div', { class: 'heat-map' }, surface);
    watchWidth(this.element, () => this.#grid && this.draw(this.#grid));

    /** @type {(a: Point, b: Point, event: PointerEvent) => void} */
    const drag = (a, b, event) => {
      const ends = [this.#cellAt(a), this.#cellAt(b)];
      select(Math.min(...ends), Math.max(...ends), event);
    };
    watchPointer(surface, {
      hover: (at, event) => {
        const [cell, grid] = [this.#cellAt(at), this.#grid];
        if (grid) showTooltip(event, grid.describe(Math.floor(cell / grid.rows), cell % grid.rows));
      },
      click: (at, event) => drag(at, at, event),
      drag,
    });
  }

  /** @param {Grid} grid */
  draw(grid) {
    this.#grid = grid;
    const { rows, columns, rowHeight, heat } = grid;
    this.#width = Math.max(this.element.clientWidth, Math.min(columns * LEAST_COLUMN_WIDTH, 8000));
    const context = prepareCanvas(this.#cells, this.#width, rows * rowHeight + AXIS_HEIGHT);
    const [gapX, gapY] = [Number(this.#width / columns > 6), Number(rowHeight > 6)];
    const [cold, hot] = [themeValue('well'), themeValue('heat')];

    for (let column = 0; column < columns; column++) {
      const x = this.#x(column);
      const width = Math.max(this.#x(column + 1) - x - gapX, 1);
      context.globalAlpha = 1;
      context.fillStyle = cold;
      context.fillRect(x, 0, width, rows * rowHeight - gapY);
      context.fillStyle = hot;
      for (let row = 0; row < rows; row++) {
        if (!(heat[column * rows + row] > 0)) continue;
        context.globalAlpha = 0.06 + 0.84 * heat[column * rows + row];
        context.fillRect(x, row * rowHeight, width, rowHeight - gapY);
      }
    }
    context.globalAlpha = 1;
    this.#hatchColumns(context, grid);
    this.#labelColumns(context, grid);
    this.outline(this.#runs);
  }

  /** @param {Run[]} runs */
  outline(runs) {
    this.#runs = runs;
    if (!this.#grid) return;
    const { rows, rowHeight } = this.#grid;
    const [top, bottom] = [1, rows * rowHeight - 1];
    const context = prepareCanvas(this.#outlines, this.#width, rows * rowHeight);
    for (const { first, last, color } of runs) {
      const [a, b] = [Math.floor(first / rows), Math.floor(last / rows)];
      const from = Math.max((first % rows) * rowHeight, top);
      const to = Math.min(((last % rows) + 1) * rowHeight, bottom);
      const [a0, a1, b0, b1] = [a, a + 1, b, b + 1].map((edge) =>
        clamp(this.#x(edge), 1, this.#width - 1),
      );
      const path = new Path2D(
        a === b
          ? `M${a0} ${from}H${a1}V${to}H${a0}Z`
          : `M${a0} ${from}H${a1}V${top}H${b1}V${to}H${b0}V${bottom}H${a0}Z`,
      );
      Object.assign(context, { strokeStyle: themeValue(color), lineWidth: 2, lineJoin: 'round' });
      context.setLineDash(color === 'base' ? [4, 3] : []);
      context.stroke(path);
    }
  }

  /** @param {number} column */
  #x(column) {
    return Math.round((column * this.#width) / (this.#grid?.columns ?? 1));
  }

  /** @param {Point} point */
  #cellAt({ x, y }) {
    if (!this.#grid) return 0;
    const { rows, columns, rowHeight } = this.#grid;
    return (
      clamp(Math.floor((x * columns) / this.#width), 0, columns - 1) * rows +
      clamp(Math.floor(y / rowHeight), 0, rows - 1)
    );
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Grid} grid
   */
  #hatchColumns(context, { rows, rowHeight, flagged = [] }) {
    const height = rows * rowHeight;
    const [area, lines] = [new Path2D(), new Path2D()];
    context.fillStyle = context.strokeStyle = themeValue('ink');
    flagged.forEach((isFlagged, column) => {
      const [x, width] = [this.#x(column), Math.max(this.#x(column + 1) - this.#x(column), 2)];
      if (!isFlagged) return;
      area.rect(x, 0, width, height);
      context.fillRect(x, height, width, 3);
    });
    for (let x = -height; x < this.#width; x += HATCH_SPACING) {
      lines.moveTo(x, height);
      lines.lineTo(x + height, 0);
    }
    context.save();
    context.clip(area);
    context.globalAlpha = 0.4;
    context.stroke(lines);
    context.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Grid} grid
   */
  #labelColumns(context, { rows, columns, rowHeight, columnLabel }) {
    Object.assign(context, { fillStyle: themeValue('muted'), font: `11px ${themeValue('sans')}` });
    const room = context.measureText(columnLabel(columns - 1)).width + 16;
    const stride =
      [1, 2, 5, 10, 20, 30, 60].find((every) => this.#x(every) >= room) ??
      60 * Math.ceil((room * columns) / this.#width / 60);
    for (let column = 0; column < columns; column += stride) {
      const width = context.measureText(columnLabel(column)).width;
      const x = Math.max((this.#x(column) + this.#x(column + 1) - width) / 2, 0);
      if (x + width <= this.#width) context.fillText(columnLabel(column), x, rows * rowHeight + 14);
    }
  }
}
