// The flame graph: scrolling, pointing and keys. Only the rows in sight are painted. While time is
// stepped through, the rest are not laid out either, since they decide only the length of the scroll.

import { markPath } from '#report/web/model/branches.js';
import { remember } from '#report/web/model/remember.js';
import { siteTitle } from '#report/web/model/report.js';
import { parsePath, pathText } from '#report/web/model/scene.js';
import { curvesOf } from '#report/web/model/sums.js';
import { layOut, paint, ROW_HEIGHT } from '#report/web/panels/flame_canvas.js';
import { weightFigures } from '#report/web/panels/wording.js';
import { html, prepareCanvas, refill, watchWidth } from '#report/web/ui/dom.js';
import { watchPointer } from '#report/web/ui/pointer.js';
import { largestOf } from '#report/web/ui/scale.js';
import { PAUSE_MS } from '#report/web/ui/sight.js';
import { hideTooltip, showTooltip } from '#report/web/ui/tooltip.js';

/** @import { Branch } from '#report/web/model/branches.js' */
/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Box } from '#report/web/panels/flame_canvas.js' */
/** @import { Point } from '#report/web/ui/pointer.js' */

/** The most that the box at the end of a path ever weighs. */
const peakOf = remember(
  (
    /** @type {Scene['source']} */ source,
    /** @type {string} */ path,
    /** @type {boolean} */ inverted,
  ) => {
    const marks = path
      ? markPath(source.tree, parsePath(source.tree, path), inverted)
      : new Int32Array(source.tree.parent.length).fill(1);
    return largestOf(curvesOf(source, marks, 1)[0]);
  },
);

/**
 * @param {Scene} scene
 * @param {Box} box
 */
function describe(scene, { branch, merged }) {
  const { tree, report, branches } = scene;
  if (merged && merged.length > 1) {
    const sum = (/** @type {'now' | 'base'} */ key) =>
      merged.reduce((total, each) => total + each[key], 0);
    return [
      html('strong', {}, `${merged.length} smaller frames`),
      weightFigures(scene, { total: sum('now'), base: sum('base') }),
    ];
  }
  const node = branches.nodeOf(branch);
  const frame = node && !tree.plan.grouped ? tree.plan.frames[tree.frame[node]] : undefined;
  const site = report.sites[tree.site[node]];
  const name = frame?.name ?? tree.plan.labels[tree.label[node]] ?? 'all';
  return [
    html('strong', {}, name.length > 400 ? `${name.slice(0, 400)}…` : name),
    html(
      'p',
      { class: 'muted' },
      [site && siteTitle(site), frame?.library].filter(Boolean).join(' · '),
    ),
    weightFigures(scene, { total: branch.now, self: branches.selfOf(branch), base: branch.base }),
  ];
}

export class Flame {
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
  element = html('div', { class: 'stage' }, this.#scroller, this.#above, this.#below);

  /** @type {Scene | undefined} */
  #scene;
  /** @type {Box[][]} */
  #rows = [];
  /** @type {Iterator<Box[], void> | undefined} the rows that are still to be laid out */
  #deeperRows;
  #timer = 0;
  /** Of the scroll, in rows. It is not cut until all rows are laid out. */
  #length = 0;
  #zoomDepth = 0;
  #deepest = 0;
  #update;

  /** @param {Update} update */
  constructor(update) {
    this.#update = update;
    watchWidth(this.#scroller, () => this.#scene && this.render(this.#scene));
    new ResizeObserver(() => this.#layOutRest()).observe(this.#scroller);
    this.#scroller.addEventListener('scroll', () => this.#layOutRest());
    this.#scroller.addEventListener('keydown', (event) => this.#onKey(event));
    this.#canvas.addEventListener('dblclick', (event) =>
      this.#choose('zoom', this.#boxAt({ x: event.offsetX, y: event.offsetY })?.branch),
    );
    watchPointer(this.#canvas, {
      hover: (at, event) => {
        const box = this.#boxAt(at);
        this.#canvas.style.cursor = box ? 'pointer' : '';
        if (box && this.#scene) showTooltip(event, describe(this.#scene, box));
        else hideTooltip();
      },
      click: (at) => this.#choose('box', this.#boxAt(at)?.branch),
    });
  }

  /** @param {Scene} scene */
  render(scene) {
    const { branches, tree, view, source, span } = scene;
    const previous = this.#scene;
    const zoomed = branches.follow(parsePath(tree, view.zoom));
    const isFixed = view.fixed_scale && source.steps.running && !span.isRange;
    const peak = isFixed ? peakOf(source, pathText(tree, zoomed), view.inverted) : 0;
    const fromRoot = previous ? this.#scrollFromRoot() : 0;
    const stays =
      previous?.view.zoom === view.zoom &&
      previous.tree === tree &&
      previous.view.inverted === view.inverted;

    this.#scene = scene;
    this.#zoomDepth = zoomed.depth;
    this.#rows = [];
    const fullWeight = Math.max(zoomed.width, peak);
    this.#deeperRows = layOut(branches, zoomed, this.#scroller.clientWidth, fullWeight);
    const sight = Math.max(this.#scroller.clientHeight, innerHeight);
    this.#layOutTo(stays ? fromRoot + sight : Infinity);
    this.#scrollTo(stays ? fromRoot : this.#openingScroll());
    this.#paint();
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
    return this.#scene?.view.upward ? scrollHeight - clientHeight - scrollTop : scrollTop;
  }

  /** @param {number} fromRoot */
  #scrollTo(fromRoot) {
    const { scrollHeight, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = this.#scene?.view.upward
      ? scrollHeight - clientHeight - fromRoot
      : fromRoot;
  }

  /**
   * Where a row's top is on the canvas.
   * @param {number} depth
   */
  #rowTop(depth) {
    const offset = depth * ROW_HEIGHT - Math.round(this.#scrollFromRoot());
    return this.#scene?.view.upward ? this.#scroller.clientHeight - ROW_HEIGHT - offset : offset;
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
    if (!this.#scene) return;
    const { tree, selection, view } = this.#scene;
    const selected = this.#selected();
    const context = prepareCanvas(
      this.#canvas,
      this.#scroller.clientWidth,
      this.#scroller.clientHeight,
    );
    paint(context, this.#scene, this.#rowsInSight(), (branch) =>
      selection?.path ? branch === selected : tree.label[branch.node] === selection?.label,
    );

    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const uncounted = this.#deeperRows && (view.upward ? '↑' : '↓');
    const more = (/** @type {string} */ arrow, /** @type {number} */ pixels) =>
      arrow === uncounted
        ? `${arrow} more`
        : pixels >= ROW_HEIGHT && `${arrow} ${Math.round(pixels / ROW_HEIGHT)} more`;
    refill(this.#above, more('↑', scrollTop));
    refill(this.#below, more('↓', scrollHeight - clientHeight - scrollTop));
  }

  #selected() {
    const path = this.#scene?.selection?.path;
    const branch = path && this.#scene?.branches.follow(path);
    return branch?.depth === path?.length ? branch : undefined;
  }

  /** @param {Point} point */
  #boxAt({ x, y }) {
    return this.#rowsInSight()
      .find((row) => row.y <= y && y < row.y + ROW_HEIGHT)
      ?.boxes.find((box) => box.x <= x && x < box.x + box.width);
  }

  /**
   * @param {'box' | 'zoom'} key
   * @param {Branch | null | undefined} branch
   */
  #choose(key, branch) {
    if (this.#scene)
      this.#update({ [key]: branch ? pathText(this.#scene.tree, branch) : '', frame: '' });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#scene || event.ctrlKey || event.metaKey || event.altKey) return;
    const { branches, tree, view } = this.#scene;
    const from = this.#selected() ?? branches.follow(parsePath(tree, view.zoom));
    const siblings = from.parent ? branches.childrenOf(from.parent) : [];
    const [inward, outward] = view.upward ? ['ArrowUp', 'ArrowDown'] : ['ArrowDown', 'ArrowUp'];

    if (event.key === 'Enter') this.#choose('zoom', from);
    else if (event.key === outward) this.#moveTo(from.parent);
    else if (event.key === inward)
      this.#moveTo(branches.childrenOf(from).toSorted((a, b) => b.width - a.width)[0]);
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
    this.#choose('box', branch);
  }
}
