// The app, the device, and whether the data is whole.

import { factOf } from '#report/web/model/report.js';
import { html } from '#report/web/ui/dom.js';
import { capitalize, formatDuration, formatPlural } from '#report/web/ui/format.js';
import { icon, logo } from '#report/web/ui/icons.js';

/** @import { Report } from '#report/web/model/report.js' */

/** @param {Report} report */
function appName(report) {
  const upid = report.heaps[report.default_heap]?.upid;
  return (
    factOf(report, 'app') ||
    report.processes.find((process) => process.upid === upid)?.name ||
    report.input
  );
}

/** @param {Report} report */
function subtitle(report) {
  const fact = (/** @type {string} */ name) => factOf(report, name);
  const dumps = report.heaps.reduce((count, heap) => count + heap.dumps.length, 0);
  return [
    fact('device_model') || fact('android_fingerprint').split('/')[1] || fact('device_serial'),
    fact('android_sdk') && `Android API ${fact('android_sdk')}`,
    fact('abi'),
    report.duration > 1 && formatDuration(report.duration),
    dumps > 0 && formatPlural(dumps, 'dump'),
    report.input !== appName(report) && report.input,
  ]
    .filter(Boolean)
    .join(' · ');
}

/**
 * @param {Report} report
 * @param {Report['problems']} problems
 */
function problemList({ processes }, problems) {
  const sentence = (/** @type {string} */ cause) =>
    processes.some(({ name }) => name && cause.startsWith(`${name} `)) ? cause : capitalize(cause);
  return html(
    'ul',
    { class: 'problems' },
    problems.map(({ cause, remedy }) =>
      html('li', {}, html('strong', {}, `${sentence(cause)}. `), remedy),
    ),
  );
}

/**
 * It closes on Esc, and on a click outside it.
 * @param {Report} report
 * @param {Report['problems']} notes
 */
function notesMenu(report, notes) {
  const summary = html('summary', {}, formatPlural(notes.length, 'note'));
  const menu = html('details', { id: 'notes' }, summary, problemList(report, notes));
  addEventListener('pointerdown', (event) => (menu.open &&= event.composedPath().includes(menu)));
  document.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape' || !menu.open) return;
    menu.open = false;
    event.preventDefault();
  });
  return menu;
}

/**
 * @param {Report} report
 * @param {HTMLElement} tools
 */
export function pageHeader(report, tools) {
  const whole = !report.problems.some(({ severity }) => severity === 'loss');
  const isFine = whole && report.sample_losses.length === 0;
  const notes = report.problems.filter(({ severity }) => severity === 'note');
  const serious = report.problems.filter(({ severity }) => severity !== 'note');
  document.title = `${appName(report)} – heaplapse`;
  return [
    html(
      'header',
      { id: 'top' },
      logo(),
      html(
        'div',
        { class: 'titles' },
        html('h1', { class: 'clipped' }, appName(report)),
        html(
          'p',
          { class: 'muted', title: factOf(report, 'android_fingerprint') },
          subtitle(report),
        ),
      ),
      report.home && html('a', { id: 'home', href: report.home }, icon('back'), 'Dashboard'),
      notes.length > 0 && notesMenu(report, notes),
      html(
        'span',
        { id: 'verdict', class: isFine ? 'verdict' : 'verdict warning' },
        icon(isFine ? 'check' : 'warning'),
        isFine ? 'Data is whole' : `${whole ? 'Samples were' : 'Data was'} lost`,
      ),
      tools,
    ),
    serious.length > 0 &&
      html('div', { id: 'problems', class: !whole && 'lost' }, problemList(report, serious)),
  ];
}
