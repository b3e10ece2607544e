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

/** @param {Report['problems']} problems */
function problemList(problems) {
  return html(
    'ul',
    { class: 'problems' },
    problems.map(({ cause, remedy }) =>
      html('li', {}, html('strong', {}, `${capitalize(cause)}. `), remedy),
    ),
  );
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
      notes.length > 0 &&
        html(
          'details',
          { id: 'notes' },
          html('summary', {}, formatPlural(notes.length, 'note')),
          problemList(notes),
        ),
      html(
        'span',
        { id: 'verdict', class: isFine ? 'verdict' : 'verdict warning' },
        icon(isFine ? 'check' : 'warning'),
        isFine ? 'Data is whole' : `${whole ? 'Samples were' : 'Data was'} lost`,
      ),
      tools,
    ),
    serious.length > 0 &&
      html('div', { id: 'problems', class: !whole && 'lost' }, problemList(serious)),
  ];
}
