// Which panels the report has, and where each one goes.

import { breakdownPanel } from '#report/web/panels/breakdown.js';
import { changesPanel } from '#report/web/panels/changes.js';
import { deadPanel, isLeak } from '#report/web/panels/dead.js';
import { explorerPanel } from '#report/web/panels/explorer.js';
import { findingsPanel } from '#report/web/panels/findings.js';
import { inspectorPanel } from '#report/web/panels/inspector.js';
import { ownersPanel, shortagesPanel } from '#report/web/panels/owners.js';
import { sampleMapPanel } from '#report/web/panels/sample_map.js';
import { tabsPanel } from '#report/web/panels/tabs.js';
import { timelinePanel } from '#report/web/panels/timeline.js';
import { html } from '#report/web/ui/dom.js';

/** @import { Report } from '#report/web/model/report.js' */
/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Player } from '#report/web/panels/player.js' */

/**
 * @param {string} id
 * @param {Panel[]} panels
 */
function column(id, panels) {
  const elements = panels.map((panel) => panel.element);
  return html('div', { id, class: 'column' }, elements);
}

/**
 * A panel that has nothing to show hides itself.
 * @param {Report} report which has a heap
 * @param {() => Scene} scene gives the current one
 * @param {Player} player
 * @param {Update} update
 * @returns {Panel}
 */
export function layOutPanels(report, scene, player, update) {
  // Across the top goes what the reader must know first.
  const [dead, owners, findings] = [deadPanel(report), ownersPanel(report), findingsPanel(report)];
  const hasLeaks = report.dead.leaks.some(isLeak);
  const lead = [shortagesPanel(report), changesPanel(report), ...(hasLeaks ? [dead, owners] : [])];
  const side = hasLeaks ? [findings] : [findings, dead, owners];
  const graph = explorerPanel(update);
  const graphs = [
    timelinePanel(report, player, update),
    sampleMapPanel(report, player, update),
    graph,
    breakdownPanel(report),
    tabsPanel(scene, update),
  ];
  const inspector = inspectorPanel(update);
  return {
    // This is also the order for the Tab key and for screen readers.
    element: html(
      'main',
      {},
      column('lead', lead),
      column('side', side),
      column('graphs', graphs),
      inspector.element,
    ),
    render(shown) {
      // The graph measures the page, so with it last the page is laid out once.
      for (const panel of [...lead, ...side, ...graphs, inspector])
        if (panel !== graph) panel.render(shown);
      graph.render(shown);
    },
  };
}
