// The script inside each SVG. It puts the report's viewer in the place of the picture. The zoom and
// the search are kept in the URL by name, so they mean the same in the graph of another dump.

import { frameMatches, searchMatcher } from '#report/web/model/pattern.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatOf } from '#report/web/ui/format.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';
import { lineOf } from '#report/web/viewer/graph.js';
import { FlameViewer, graphLegend } from '#report/web/viewer/viewer.js';
import { matchedText } from '#report/web/viewer/wording.js';

/** @import { Frame } from '#report/web/model/report.js' */
/** @import { Branch, Graph } from '#report/web/viewer/graph.js' */

const textOf = (/** @type {string} */ id) => document.getElementById(id)?.textContent ?? '';

/**
 * What svg_viewer.c writes. A box is its frame, depth, total, base and width, and boxes are in
 * depth-first order. Frame 0 is the root's, and -N stands for N that were too small to keep.
 * @type {{boxes: number[][], frames: [frame?: Frame, site?: string][], settings: {style: string,
 *   unit: string, isDiff: boolean, upward: boolean, raw: boolean, scale: number}}}
 */
const { boxes, frames, settings } = JSON.parse(textOf('data'));
const isInIndex = window.name === 'graph';

/** @type {Branch[]} */
const open = [];
const branches = boxes.map(([node, depth, now, base = 0, width = now]) => {
  open[depth] = { parent: open[depth - 1] ?? null, depth, node, now, base, width, children: [] };
  open[depth - 1]?.children?.push(open[depth]);
  return open[depth];
});
const [root] = branches;

/** @param {Branch} branch */
function labelsOf({ node }) {
  const [frame] = frames[node] ?? [];
  if (!frame) return [node ? `${-node} smaller` : 'all'];
  return [settings.raw ? frame.name : frame.short_name, frame.short_name, ...frame.abbreviations];
}

/** @param {Branch} branch */
function describe(branch) {
  const [frame, site] = frames[branch.node] ?? [undefined, 'Too small to keep in this file'];
  const place = [site, frame?.library].filter(Boolean).join(' · ');
  return { name: frame?.name ?? labelsOf(branch)[0], place };
}

/**
 * A stack counts once, at its outermost match.
 * @param {string} text
 */
function search(text) {
  const test = searchMatcher(text);
  const hits = text ? frames.map(([frame]) => frame && frameMatches(frame, test)) : [];
  const isMatch = (/** @type {Branch} */ branch) => hits[branch.node] === true;
  const [counted, holders] = [new Set(), new Set()];
  let [now, base, isExact] = [0, 0, true];
  for (const branch of text ? branches : []) {
    if (counted.has(branch.parent) || isMatch(branch)) counted.add(branch);
    if (counted.has(branch.parent)) continue;
    if (isMatch(branch)) [now, base] = [now + branch.now, base + branch.base];
    isExact &&= branch.node >= 0;
  }
  for (const branch of text ? branches.toReversed() : [])
    if (isMatch(branch) || holders.has(branch)) holders.add(branch).add(branch.parent);
  return { isMatch, holders, now, base, isExact };
}

const view = new URLSearchParams(location.hash.slice(1));
let zoom = view.getAll('zoom');
/** @type {Branch | undefined} by the keys */
let selected;
const zoomTo = (/** @type {Branch | undefined} */ branch) => {
  if (!branch) return;
  [zoom, selected] = [lineOf(branch).map((each) => labelsOf(each)[0]), undefined];
  render();
};
const select = (/** @type {Branch | undefined} */ branch) => {
  selected = branch;
  render();
};
const viewer = new FlameViewer({ click: zoomTo, select, zoom: zoomTo });
const field = html('input', {
  id: 'search',
  type: 'search',
  placeholder: 'Search',
  'aria-label': 'Search frames',
  value: view.get('search'),
  oninput: render,
});
const matched = html('output', { id: 'matched' });
const reset = html('button', { onclick: () => zoomTo(root) }, 'Reset zoom');
const footer = html('footer', { class: 'row' });

function render() {
  const found = search(field.value);
  let zoomed = root;
  for (const [depth, name] of zoom.entries())
    if (zoomed.depth === depth)
      zoomed = zoomed.children?.find((each) => labelsOf(each)[0] === name) ?? zoomed;
  /** @type {Graph} */
  const graph = {
    root,
    zoomed,
    selected,
    fullWeight: zoomed === root ? settings.scale : zoomed.width,
    upward: settings.upward,
    format: formatOf(settings.unit),
    baseName: settings.isDiff ? 'the base' : '',
    layout: [zoomed],
    search: field.value,
    childrenOf: (branch) => branch.children ?? [],
    colorOf: (branch) => frames[branch.node]?.[0]?.color,
    labelsOf,
    describe,
    isMatch: found.isMatch,
    holdsMatch: (branch) => found.holders.has(branch),
    isSelected: (branch) => branch === selected,
  };
  const margin = found.isExact ? '' : settings.isDiff ? ' or so' : ' or more';
  const total = field.value && matchedText(graph, found.now, found.base);
  refill(matched, total, found.now + found.base > 0 && margin);
  refill(footer, graphLegend(graph), 'Click to zoom · / to search · Esc to reset · heaplapse');
  reset.disabled = zoom.length === 0;
  applyTheme('');
  viewer.render(graph);

  const state = new URLSearchParams(zoom.map((name) => ['zoom', name]));
  if (field.value) state.set('search', field.value);
  if (isInIndex) parent.postMessage({ view: `${state}` }, '*');
  else if (`${state}` !== location.hash.slice(1)) location.replace(`#${state}`);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === 'Escape') {
    field.value = '';
    field.blur();
    zoomTo(root);
  } else if (key === '/' && target !== field) field.focus();
  else if (isInIndex && (target === field ? /^Arrow(Up|Down)/ : /^Arrow/).test(key))
    parent.postMessage({ key }, '*');
  else return;
  event.preventDefault();
  event.stopPropagation();
}

function start() {
  const titles = html(
    'div',
    { class: 'titles' },
    html('h1', {}, textOf('heading')),
    html('p', { id: 'summary', class: 'muted' }, textOf('summary')),
    html('p', { id: 'warning', class: 'warning' }, textOf('warning')),
  );
  viewer.element.append(html('p', { class: 'empty overlay' }, textOf('empty')));
  document.documentElement.replaceWith(
    html(
      'html',
      { lang: 'en' },
      html(
        'head',
        {},
        html('title', {}, textOf('heading')),
        html('meta', { name: 'viewport', content: 'width=device-width' }),
        html('style', {}, settings.style),
      ),
      html(
        'body',
        {},
        html(
          'header',
          { class: 'row' },
          titles,
          html('div', { class: 'row' }, matched, field, reset),
        ),
        viewer.element,
        footer,
      ),
    ),
  );
  addEventListener('keydown', onKey, { capture: true });
  watchSystemTheme(render);
  render();
}

addEventListener('DOMContentLoaded', start);
