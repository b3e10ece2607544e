// The dashboard. All that matters lives in the server, and the page polls it; so a tab can be closed,
// or a second one opened, at any time. The URL's fragment says which part is in sight.

import { poll, UNREACHABLE } from '#cli/serve/web/api.js';
import { liveBreakdownPanel } from '#cli/serve/web/breakdown.js';
import { detailOf } from '#cli/serve/web/detail.js';
import { devicesPanel, deviceTitles, linkPill } from '#cli/serve/web/devices.js';
import { ProfileDialog } from '#cli/serve/web/dialog.js';
import { recordingsOf } from '#cli/serve/web/folder.js';
import { jobPanel, resultOf } from '#cli/serve/web/job.js';
import { failureNote, pill, placeOf, reportUrl } from '#cli/serve/web/parts.js';
import { CPU_PLAN, kindOf, MEMORY_PLAN } from '#cli/serve/web/plan.js';
import { processesPanel } from '#cli/serve/web/processes.js';
import { recentPanel, recordingsPanel } from '#cli/serve/web/recordings.js';
import { pressurePanel, systemPanel } from '#cli/serve/web/system.js';
import { iconButton, segmented } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { MILLISECOND } from '#report/web/ui/format.js';
import { logo } from '#report/web/ui/icons.js';
import { clamp } from '#report/web/ui/scale.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';

/** @import { Failure, Job, Monitor, Process } from '#cli/serve/web/api.js' */

const state = {
  monitor: /** @type {Monitor | undefined} */ (undefined),
  job: /** @type {Job | null} */ (null),
  outage: /** @type {Failure | undefined} */ (undefined),
  plans: { memory: MEMORY_PLAN, cpu: CPU_PLAN },
  awaited: 0, // the recording that this tab has seen run
};

const [titles, tools] = [html('div', { class: 'titles' }), html('div', { class: 'row' })];
const [notices, detail] = [html('div', { id: 'notices' }), html('div', { id: 'detail' })];
const [system, pressure, recent] = [systemPanel(), pressurePanel(), recentPanel()];
const breakdown = liveBreakdownPanel();
const [processes, recordings] = [processesPanel(profile, breakdown.choose), recordingsPanel()];
const job = jobPanel(() => refreshJob());
const devices = devicesPanel(() => refreshMonitor());
const liveTab = html(
  'main',
  {},
  job.element,
  html('div', { class: 'column' }, system.element, breakdown.element, processes.element),
  html('aside', { class: 'column' }, pressure.element, devices.element, recent.element),
);
const savedTab = html('div', { class: 'column' }, detail, recordings.element);

/**
 * @param {Process} process
 * @param {'memory' | 'cpu'} kind
 */
function profile(process, kind) {
  if (!state.monitor) return;
  new ProfileDialog(process, state.monitor, state.plans[kind], (plan, number) => {
    state.plans[kindOf(plan)] = plan;
    state.awaited = number;
    localStorage.table = plan.table ? 'yes' : '';
    scrollTo(0, 0);
    refreshJob();
  });
}

/**
 * A recording with something amiss stays in sight, with what that is.
 * @param {Job} ended
 */
function openResult(ended) {
  const name = resultOf(ended);
  if (!name || ended.verdict?.exit_code || liveTab.hidden) return;
  location.assign(localStorage.table ? placeOf({ table: name }) : reportUrl(name));
}

function drawHeader() {
  const { monitor, outage } = state;
  const other = applyTheme(localStorage.theme) === 'dark' ? 'light' : 'dark';
  const switchTheme = () => {
    localStorage.theme = other;
    drawHeader();
    refreshFiles(); // whose links carry the theme
  };
  /** @type {import('#report/web/ui/controls.js').Choice[]} */
  const tabs = [
    ['live', 'Device'],
    ['recordings', 'Recordings'],
  ];
  refill(titles, monitor && deviceTitles(monitor));
  refill(
    tools,
    segmented('Part of the page', tabs, liveTab.hidden ? 'recordings' : 'live', (tab) => {
      location.hash = `tab=${tab}`;
    }),
    outage ? pill('Not connected', 'warning', 'link') : monitor && linkPill(monitor),
    iconButton(other === 'dark' ? 'moon' : 'sun', `Use the ${other} theme`, switchTheme, {
      'data-key': 'theme',
    }),
  );
  const notice = monitor?.notice && { cause: monitor.notice.replace(/\.+$/, ''), remedy: null };
  refill(notices, failureNote(outage ?? (liveTab.hidden ? null : notice || monitor?.error)));
  document.title = `${state.job?.running && !outage ? 'Recording' : titles.firstChild?.textContent || 'Dashboard'} – heaplapse`;
}

function drawLive() {
  drawHeader();
  if (liveTab.hidden || !state.monitor) return;
  const isBusy = Boolean(state.job?.running || state.outage);
  for (const panel of [system, pressure, devices, processes]) panel.render(state.monitor, isBusy);
}

function navigate() {
  const place = new URLSearchParams(location.hash.slice(1));
  liveTab.hidden = place.get('tab') === 'recordings';
  savedTab.hidden = !liveTab.hidden;
  fill(detail, detailOf(place));
  scrollTo(0, 0);
  detail.querySelector('textarea')?.focus();
  drawLive();
}

const refreshMonitor = poll(
  'api/monitor',
  () =>
    clamp((state.monitor?.interval_ns ?? 0) / MILLISECOND, 250, state.monitor?.live ? 2000 : 500),
  ({ value, failure }) => {
    state.outage = failure;
    state.monitor = value ?? state.monitor;
    drawLive();
  },
);
const refreshFiles = poll(
  'api/files',
  () => 3000,
  ({ value, failure }) => {
    if (failure === UNREACHABLE) return;
    const listed = recordingsOf(value?.files ?? []);
    recordings.render({ folder: value?.folder ?? '.', recordings: listed, failure });
    recent.render(listed);
  },
);
const refreshJob = poll(
  'api/job',
  () => (state.job?.running ? 300 : 2000),
  ({ value }) => {
    if (!value) return job.render(state.job, true);
    const wasRunning = state.job?.running;
    state.job = value.job;
    job.render(state.job);
    if (wasRunning !== state.job?.running) {
      drawLive();
      refreshFiles();
    }
    if (state.job?.running) state.awaited = state.job.number;
    else if (state.job?.number === state.awaited) {
      state.awaited = 0;
      if (!wasRunning) refreshFiles();
      openResult(state.job);
    }
  },
);

fill(
  document.body,
  html('header', { id: 'top' }, logo(), titles, tools),
  notices,
  liveTab,
  savedTab,
);
addEventListener('hashchange', navigate);
watchSystemTheme(drawHeader);
navigate();
