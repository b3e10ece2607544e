// The app, the device, and whether the data is whole.

import { factOf } from '#report/web/model/report.js';
import { html } from '#report/web/ui/dom.js';
import { capitalize, formatDuration, formatPlural } from '#report/web/ui/format.js';
import { icon, logo } from '#report/web/ui/icons.js';

/** @import { Report } from '#report/web/model/report.js' */

/** @param {Report} report */
function appName(report) {
  const upid = report.heaps[report.default_heap]?.upid;
  return factOf(report, 'app') || report.processes.find((process) => process.upid === upid)?.name || report.input;
}

/** @param {Report} report */
function particulars(report) {
  const fact = (/** @type {string} */ name) => factOf(report, name);
  const dumps = report.heaps.reduce((count, heap) => count + heap.dumps.length, 0);
  return [
    fact('device_model') || fact('android_fingerprint').split('/')[1] || fact('device_serial'),
    fact('android_sdk') && `Android API ${fact('android_sdk')}`,
    fact('abi'),
    report.duration > 1 && formatDuration(report.duration),
    dumps > 0 && formatPlural(dumps, 'dump'),
    report.input !== appName(report) && report.input,
  ].filter(Boolean).join(' · ');
}

/**
 * Losses are always in sight. Lesser problems fold away.
 * @param {Report} report
 */
function problemList({ problems }) {
  const item = (/** @type {Report['problems'][number]} */ { cause, remedy }) =>
    html('li', {}, html('strong', {}, `${capitalize(cause)}. `), remedy);
  const losses = problems.filter(({ severity }) => severity === 'loss');
  const others = problems.filter(({ severity }) => severity !== 'loss');
  return problems.length > 0 && html('div', { id: 'problems', class: losses.length > 0 && 'lost' },
    losses.length > 0 && html('ul', {}, losses.map(item)),
    others.length > 0 && html('details', { open: others.some(({ severity }) => severity === 'warning') },
      html('summary', {}, `${formatPlural(others.length, 'note')} on this recording`), html('ul', {}, others.map(item))));
}

/**
 * @param {Report} report
 * @param {HTMLElement} tools
 */
export function pageHeader(report, tools) {
  const whole = !report.problems.some(({ severity }) => severity === 'loss');
  document.title = `${appName(report)} – heaplapse`;
  return [
    html('header', { id: 'top' }, logo(),
      html('div', { class: 'titles' }, html('h1', { class: 'clipped' }, appName(report)),
        html('p', { class: 'muted', title: factOf(report, 'android_fingerprint') }, particulars(report))),
      html('span', { id: 'verdict', class: whole ? 'verdict' : 'verdict warning' },
        icon(whole ? 'check' : 'warning'), whole ? 'Data is whole' : 'Data was lost'),
      tools),
    problemList(report),
  ];
}
