// The report. Every control only changes the view; once a frame, the view becomes a scene, and each
// panel draws that.

import { layOutPanels } from '#report/web/layout.js';
import { remember } from '#report/web/model/remember.js';
import { loadReport } from '#report/web/model/report.js';
import { sceneBuilder } from '#report/web/model/scene.js';
import { ViewStore } from '#report/web/model/view.js';
import { bareBreakdown } from '#report/web/panels/breakdown.js';
import { pageHeader } from '#report/web/panels/header.js';
import { showHelp, watchKeys } from '#report/web/panels/help.js';
import { shortagesPanel } from '#report/web/panels/owners.js';
import { Player } from '#report/web/panels/player.js';
import { bareTimeline } from '#report/web/panels/timeline.js';
import { iconButton } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { Redraw } from '#report/web/ui/redraw.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';

/** @import { Report } from '#report/web/model/report.js' */
/** @import { Update } from '#report/web/model/scene.js' */

/**
 * @param {Report} report which has a heap
 * @param {ViewStore} store
 * @param {Update} update
 */
function createExplorer(report, store, update) {
  const sceneOf = remember(sceneBuilder(report));
  const scene = () => sceneOf(store.view);
  const player = new Player(scene, update);
  const panels = layOutPanels(report, scene, player, update);
  watchKeys(scene, player, update);
  return {
    element: panels.element,
    help: iconButton('help', 'Keys, and this graph on the command line', () => showHelp(scene())),
    render() {
      // Growth is only seen against a scale that holds still.
      const shown = player.playing
        ? { ...scene(), view: { ...store.view, fixed_scale: true } }
        : scene();
      panels.render(shown);
    },
  };
}

/** @param {Report} report */
function show(report) {
  const store = new ViewStore(() => redraw.request());
  /** @type {Update} */
  const update = (changes) => store.update(changes);
  const explorer = report.heaps.length > 0 ? createExplorer(report, store, update) : undefined;
  const redraw = new Redraw(render);
  const tools = html('div', { class: 'row' });
  fill(
    document.body,
    pageHeader(report, tools),
    explorer?.element ??
      html(
        'div',
        { class: 'column' },
        shortagesPanel(report).element,
        bareTimeline(report),
        bareBreakdown(report),
        html(
          'p',
          { class: 'card empty' },
          'This recording has no heap dumps and no samples, so there is no flame graph.',
        ),
      ),
  );

  function render() {
    const other = applyTheme(store.view.theme) === 'dark' ? 'light' : 'dark';
    refill(
      tools,
      explorer?.help,
      iconButton(
        other === 'dark' ? 'moon' : 'sun',
        `Use the ${other} theme`,
        () => update({ theme: other }),
        { 'data-key': 'theme' },
      ),
    );
    explorer?.render();
  }
  watchSystemTheme(() => redraw.request());
  redraw.now();
}

applyTheme('');
show(await loadReport());
