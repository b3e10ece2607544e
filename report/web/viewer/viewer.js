// The flame graph of the page and of an SVG: scrolling, pointing and keys. Only the rows in sight are
// painted. While time is stepped through, the rest are not laid out either, since they decide only
// the length of the scroll.

import { legend } from '#report/web/ui/controls.js';
import { html, prepareCanvas, refill, watchWidth } from '#report/web/ui/dom.js';
import { watchPointer } from '#report/web/ui/pointer.js';
import { PAUSE_MS } from '#report/web/ui/sight.js';
import { hideTooltip, showTooltip } from '#report/web/ui/tooltip.js';
import { layOut, paint, ROW_HEIGHT, showsMatch } from '#report/web/viewer/canvas.js';
import { colorKey, MATCH } from '#report/web/viewer/palette.js';
import { describeBox } from '#report/web/viewer/wording.js';

/** @import { Point } from '#report/web/ui/pointer.js' */
/** @import { Box } from '#report/web/viewer/canvas.js' */
/** @import { Branch, Graph } from '#report/web/viewer/graph.js' */

/**
 * @typedef {Record<'click' | 'select' | 'zoom', (branch: Branch | undefined) => void>} Handlers
 */

/** @param {Graph} graph */
export function graphLegend({ baseName, search }) {
  return legend(colorKey(baseName !== '').concat(search ? [[MATCH, 'Match']] : []));
}

export class FlameViewer {
  #canvas = html('canvas');
  #sheet = html('div', {}, this.#canvas);
  #above = html('span', { class: 'beyond above' });
  #below = html('span', { class: 'beyond below' });
  #scroller = html(
    'div',
    {
      class: 'flame',
      tabindex: 0,
      role: 'application',
      'aria-label': 'Flame graph. Up and Down select a frame, and Enter zooms to it.',
    },
    this.#sheet,
  );
  element = html('div', { class: 'viewer' }, this.#scroller, this.#above, this.#below);

  /** @type {Graph | undefined} */
  #graph;
  /** @type {Box[][]} */
  #rows = [];
  /** @type {Iterator<Box[], void> | undefined} the rows that are still to be laid out */
  #deeperRows;
  #timer = 0;
  /** Of the scroll, in rows. It is not cut until all rows are laid out. */
  #length = 0;
  #zoomDepth = 0;
  #deepest = 0;
  #handlers;

  /** @param {Handlers} handlers `select` is for keys, and `zoom` for Enter and a double-click */
  constructor(handlers) {
    this.#handlers = handlers;
    watchWidth(this.#scroller, () => this.#graph && this.render(this.#graph));
    new ResizeObserver(() => this.#layOutRest()).observe(this.#scroller);
    this.#scroller.addEventListener('scroll', () => this.#layOutRest());
    this.#scroller.addEventListener('keydown', (event) => this.#onKey(event));
    // Where a click zooms, the second of a double-click is on another box.
    if (handlers.click !== handlers.zoom)
      this.#canvas.addEventListener('dblclick', (event) =>
        handlers.zoom(this.#boxAt({ x: event.offsetX, y: event.offsetY })?.branch),
      );
    watchPointer(this.#canvas, {
      hover: (at, event) => {
        const box = this.#boxAt(at);
        this.#canvas.style.cursor = box ? 'pointer' : '';
        if (box && this.#graph) showTooltip(event, describeBox(this.#graph, box));
        else hideTooltip();
      },
      click: (at) => handlers.click(this.#boxAt(at)?.branch),
    });
  }

  /** @param {Graph} graph */
  render(graph) {
    const previous = this.#graph;
    const fromRoot = previous ? this.#scrollFromRoot() : 0;
    const stays = previous?.layout.every((each, i) => each === graph.layout[i]);
    const isNewSearch = graph.search !== '' && graph.search !== previous?.search;

    this.#graph = graph;
    this.#zoomDepth = graph.zoomed.depth;
    this.#rows = [];
    this.#deeperRows = layOut(graph, this.#scroller.clientWidth);
    const sight = Math.max(this.#scroller.clientHeight, innerHeight);
    this.#layOutTo(stays && !isNewSearch ? fromRoot + sight : Infinity);
    this.#scrollTo(stays ? fromRoot : this.#openingScroll());
    if (isNewSearch) this.#reveal((box) => showsMatch(graph, box));
    else if (!stays) this.#revealSelected(graph);
    if (!stays && this.#scroller.matches(':hover')) hideTooltip();
    this.#paint();
  }

  /**
   * Scrolls to the widest box that passes a test, unless it is in sight. Returns its depth.
   * @param {(box: Box) => boolean} test
   */
  #reveal(test) {
    const found = this.#rows.slice(this.#zoomDepth).flatMap((row) => row.filter(test));
    if (found.length === 0) return undefined;
    const { depth } = found.reduce((a, b) => (b.width > a.width ? b : a)).branch;
    const offset = depth * ROW_HEIGHT - this.#scrollFromRoot();
    if (offset < 0 || offset + ROW_HEIGHT > this.#scroller.clientHeight)
      this.#scrollTo(depth * ROW_HEIGHT - this.#scroller.clientHeight / 3);
    return depth;
  }

  /**
   * Scrolls the window too, if the graph reaches past its end.
   * @param {Graph} graph
   */
  #revealSelected(graph) {
    const depth = this.#reveal(({ branch }) => graph.isSelected(branch));
    if (depth === undefined) return;
    const top = this.#scroller.getBoundingClientRect().top + this.#rowTop(depth);
    scrollBy(0, Math.max(top + 3 * ROW_HEIGHT - innerHeight, 0));
  }

  /** @param {number} fromRoot how far the rows must reach, in pixels */
  #layOutTo(fromRoot) {
    while (this.#deeperRows && this.#rows.length <= fromRoot / ROW_HEIGHT + 1) {
      const { value: row } = this.#deeperRows.next();
      if (row) this.#rows.push(row);
      else this.#deeperRows = undefined;
    }
    clearTimeout(this.#timer);
    if (this.#deeperRows) this.#timer = setTimeout(() => this.#layOutRest(), PAUSE_MS);

    this.#length = Math.max(this.#rows.length, this.#deeperRows ? this.#length : 0);
    this.#sheet.style.height = `${this.#length * ROW_HEIGHT}px`;
    // It only grows, so that what is under it does not jump about.
    this.#deepest = Math.max(this.#deepest, this.#length);
    this.#scroller.style.setProperty('--deepest', `${this.#deepest * ROW_HEIGHT}px`);
  }

  #layOutRest() {
    if (this.#deeperRows) {
      const fromRoot = this.#scrollFromRoot();
      this.#layOutTo(Infinity);
      this.#scrollTo(fromRoot);
    }
    this.#paint();
  }

  /** Past a long trunk that every stack shares, to where the graph forks. */
  #openingScroll() {
    const { width } = this.#rows[this.#zoomDepth][0];
    const fork = this.#rows.findLastIndex((row) => row.some((box) => box.width > 0.9 * width));
    const isLong = fork * ROW_HEIGHT > this.#scroller.clientHeight / 2;
    return ((isLong ? fork : this.#zoomDepth) - 5) * ROW_HEIGHT;
  }

  #scrollFromRoot() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    return this.#graph?.upward ? scrollHeight - clientHeight - scrollTop : scrollTop;
  }

  /** @param {number} fromRoot */
  #scrollTo(fromRoot) {
    const { scrollHeight, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = this.#graph?.upward
      ? scrollHeight - clientHeight - fromRoot
      : fromRoot;
  }

  /**
   * Where a row's top is on the canvas.
   * @param {number} depth
   */
  #rowTop(depth) {
    const offset = depth * ROW_HEIGHT - Math.round(this.#scrollFromRoot());
    return this.#graph?.upward ? this.#scroller.clientHeight - ROW_HEIGHT - offset : offset;
  }

  #rowsInSight() {
    const first = Math.max(Math.floor(this.#scrollFromRoot() / ROW_HEIGHT), 0);
    return this.#rows
      .slice(first, first + this.#scroller.clientHeight / ROW_HEIGHT + 2)
      .map((boxes, i) => ({
        boxes,
        y: this.#rowTop(first + i),
        faded: first + i < this.#zoomDepth,
      }));
  }

  #paint() {
    if (!this.#graph) return;
    const context = prepareCanvas(
      this.#canvas,
      this.#scroller.clientWidth,
      this.#scroller.clientHeight,
    );
    paint(context, this.#graph, this.#rowsInSight());

    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const uncounted = this.#deeperRows && (this.#graph.upward ? '↑' : '↓');
    const more = (/** @type {string} */ arrow, /** @type {number} */ pixels) =>
      arrow === uncounted
        ? `${arrow} more`
        : pixels >= ROW_HEIGHT && `${arrow} ${Math.round(pixels / ROW_HEIGHT)} more`;
    refill(this.#above, more('↑', scrollTop));
    refill(this.#below, more('↓', scrollHeight - clientHeight - scrollTop));
  }

  /** @param {Point} point */
  #boxAt({ x, y }) {
    return this.#rowsInSight()
      .find((row) => row.y <= y && y < row.y + ROW_HEIGHT)
      ?.boxes.find((box) => box.x <= x && x < box.x + box.width);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const graph = this.#graph;
    if (!graph || event.ctrlKey || event.metaKey || event.altKey) return;
    const from = graph.selected ?? graph.zoomed;
    const siblings = from.parent ? graph.childrenOf(from.parent) : [];
    const [inward, outward] = graph.upward ? ['ArrowUp', 'ArrowDown'] : ['ArrowDown', 'ArrowUp'];

    if (event.key === 'Enter') this.#handlers.zoom(from);
    else if (event.key === outward) this.#moveTo(from.parent);
    else if (event.key === inward)
      this.#moveTo(graph.childrenOf(from).toSorted((a, b) => b.width - a.width)[0]);
    else if (event.shiftKey && event.key === 'ArrowLeft')
      this.#moveTo(siblings[siblings.indexOf(from) - 1]);
    else if (event.shiftKey && event.key === 'ArrowRight')
      this.#moveTo(siblings[siblings.indexOf(from) + 1]);
    else return;
    event.preventDefault();
  }

  /** @param {Branch | null | undefined} branch */
  #moveTo(branch) {
    if (!branch) return;
    const top = branch.depth * ROW_HEIGHT;
    this.#scrollTo(
      Math.min(
        top,
        Math.max(this.#scrollFromRoot(), top + ROW_HEIGHT - this.#scroller.clientHeight),
      ),
    );
    this.#handlers.select(branch);
  }
}
