// The tables and charts under the flame graph. Only the one in sight is worked out.

import { viewFragment } from '#report/web/model/view.js';
import { behavioursTab } from '#report/web/panels/tabs/behaviours.js';
import { hotSpotsTab } from '#report/web/panels/tabs/hot_spots.js';
import { processMemoryTabs } from '#report/web/panels/tabs/process_memory.js';
import { stackMapTab } from '#report/web/panels/tabs/stack_map.js';
import { button } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { whenInSight } from '#report/web/ui/sight.js';
import { currentTheme } from '#report/web/ui/theme.js';

/** @import { Panel, Scene, Update } from '#report/web/model/scene.js' */
/** @import { Child } from '#report/web/ui/dom.js' */

/**
 * @typedef {object} TabParts
 * @property {string} key
 * @property {string} title
 * @property {(scene: Scene) => boolean} suits
 * @property {(scene: Scene) => Child} [tools]
 *
 * @typedef {Panel & TabParts} Tab
 */

/**
 * @param {() => Scene} current gives the scene, since one that is kept goes out of date
 * @param {Update} update
 * @returns {Panel}
 */
export function tabsPanel(current, update) {
  const tabs = [
    hotSpotsTab(update),
    stackMapTab(update),
    behavioursTab(update),
    ...processMemoryTabs(),
  ];
  const header = html('header');
  const body = html('div', { role: 'tabpanel' });

  /** @param {Scene} scene */
  function choose(scene) {
    const suitable = tabs.filter((tab) => tab.suits(scene));
    return { suitable, chosen: suitable.find(({ key }) => key === scene.view.tab) ?? suitable[0] };
  }

  const drawBody = whenInSight(body, () => {
    const scene = current();
    const { chosen } = choose(scene);
    if (body.firstChild !== chosen.element) fill(body, chosen.element);
    chosen.render(scene);
  });

  let lastSetting = '';

  /** Whether nothing but the time has changed since the last call. */
  function isStep() {
    const before = lastSetting;
    lastSetting = viewFragment({ ...current().view, at: '', theme: currentTheme() });
    return lastSetting === before;
  }

  /** @param {Scene} scene */
  function render(scene) {
    const { suitable, chosen } = choose(scene);
    refill(
      header,
      html(
        'div',
        { class: 'tabs', role: 'tablist' },
        suitable.map(({ key, title }) =>
          button(title, () => update({ tab: key }), {
            role: 'tab',
            'aria-selected': String(key === chosen.key),
          }),
        ),
      ),
      html('div', { class: 'tools' }, chosen.tools?.(scene)),
    );
    drawBody(isStep());
  }
  return {
    element: html(
      'section',
      { id: 'details', class: 'card', 'aria-label': 'Details' },
      header,
      body,
    ),
    render,
  };
}
