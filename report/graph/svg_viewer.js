// The script inside each SVG. It puts the report's viewer in the place of the picture. The zoom and
// the search are kept in the URL by name, so they mean the same in the graph of another dump.

import { html, refill } from '#report/web/ui/dom.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';
import { FixedGraph } from '#report/web/viewer/fixed.js';
import { lineOf } from '#report/web/viewer/graph.js';
import { FlameViewer, graphLegend } from '#report/web/viewer/viewer.js';
import { matchedText } from '#report/web/viewer/wording.js';

/** @import { FixedData } from '#report/web/viewer/fixed.js' */
/** @import { Branch } from '#report/web/viewer/graph.js' */

const textOf = (/** @type {string} */ id) => document.getElementById(id)?.textContent ?? '';

/** @type {FixedData} */
const data = JSON.parse(textOf('data'));
const { settings } = data;
const fixed = new FixedGraph(data);
const { root } = fixed;
const isInIndex = window.name === 'graph';

const view = new URLSearchParams(location.hash.slice(1));
let zoom = view.getAll('zoom');
/** @type {Branch | undefined} by the keys */
let selected;
const zoomTo = (/** @type {Branch | undefined} */ branch) => {
  if (!branch) return;
  [zoom, selected] = [lineOf(branch).map((each) => fixed.labelsOf(each)[0]), undefined];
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
  const found = fixed.search(field.value);
  let zoomed = root;
  for (const [depth, name] of zoom.entries())
    if (zoomed.depth === depth)
      zoomed = zoomed.children?.find((each) => fixed.labelsOf(each)[0] === name) ?? zoomed;
  const graph = fixed.view(zoomed, selected, found);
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
