// Every process, with its memory now and lately.

import { button, card, segmented } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatChange, formatCount, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { sparkline } from '#report/web/ui/sparkline.js';
import { dataTable } from '#report/web/ui/table.js';

/** @import { Monitor, Process } from '#cli/serve/web/api.js' */
/** @import { Column } from '#report/web/ui/table.js' */
/** @typedef {(process: Process, kind: 'memory' | 'cpu') => void} Profile */

const PAGE_SIZE = 20;

/** @type {Record<string, string>} */
const REASONS = {
  debuggable: 'debuggable',
  profileable: 'profileable',
  debug_build: 'profileable',
};

/** @param {Process} process */
function changeOf({ rss_history_bytes: history }) {
  return history[history.length - 1] - history[0];
}

/** @param {number | null} size */
function sizeCell(size) {
  return size ? formatSize(size) : html('span', { class: 'muted' }, size === 0 ? '0' : '–');
}

/** @param {Process} process */
function changeCell(process) {
  const change = changeOf(process);
  const isNotable = Math.abs(change) > (process.rss_bytes ?? 0) / 20;
  const tone = !isNotable ? 'muted' : change > 0 ? 'growth' : 'shrinkage';
  return html('span', { class: tone }, change ? formatChange(change, formatSize) : '0');
}

/** @param {Process} process */
function nameCell({ name, reason }) {
  return html(
    'div',
    { class: 'name', title: name },
    html('span', { class: 'clipped' }, name),
    reason in REASONS && html('span', { class: 'tag' }, REASONS[reason]),
  );
}

/**
 * @param {Profile} profile
 * @param {boolean} disabled
 * @returns {Column<Process>[]}
 */
function columnsOf(profile, disabled) {
  const action = (
    /** @type {Process} */ process,
    /** @type {'memory' | 'cpu'} */ kind,
    /** @type {string} */ label,
  ) =>
    button(label, () => profile(process, kind), {
      class: `action-${kind}`,
      'data-key': `${kind} ${process.pid}`,
      disabled,
    });
  const numeric = true;
  return [
    { key: 'name', title: 'Process', cell: nameCell, value: (p) => p.name.toLowerCase() },
    { key: 'pid', title: 'PID', numeric, cell: (p) => `${p.pid}`, value: (p) => p.pid },
    {
      key: 'rss',
      title: 'RSS',
      numeric,
      cell: (p) => sizeCell(p.rss_bytes),
      value: (p) => p.rss_bytes ?? -1,
    },
    { key: 'curve', title: '', cell: (p) => sparkline(p.rss_history_bytes, { width: 80 }) },
    {
      key: 'change',
      title: 'Change',
      hint: 'Of the RSS, over the time that its curve shows',
      numeric,
      cell: changeCell,
      value: changeOf,
    },
    {
      key: 'swap',
      title: 'Swap',
      numeric,
      cell: (p) => sizeCell(p.swap_bytes),
      value: (p) => p.swap_bytes ?? -1,
    },
    {
      key: 'oom',
      title: 'OOM',
      hint: 'oom_score_adj: the highest is killed first when memory runs low',
      numeric,
      cell: (p) => `${p.oom_score_adj ?? '–'}`.replace('-', '−'),
      value: (p) => p.oom_score_adj ?? -Infinity,
    },
    {
      key: 'actions',
      title: '',
      cell: (p) => [action(p, 'memory', 'Profile memory'), action(p, 'cpu', 'CPU flame graph')],
    },
  ];
}

/**
 * @param {Profile} profile
 * @param {(process: Process) => void} choose shows what its memory consists of
 */
export function processesPanel(profile, choose) {
  const view = { sort: 'rss', page: 1, shown: 'all' };
  /** @type {{monitor: Monitor, isBusy: boolean} | undefined} */
  let last;
  /** @type {Map<number, Process> | undefined} what to sort by, so that rows hold still for a click */
  let held;

  const hold = () => (held = new Map(last?.monitor.processes.map((p) => [p.pid, p])));
  const change = (/** @type {Partial<typeof view>} */ changes) => {
    Object.assign(view, { page: 1 }, changes);
    if (held) hold();
    if (last) render(last.monitor, last.isBusy);
  };
  const search = html('input', {
    id: 'search',
    type: 'search',
    placeholder: 'Name or pid',
    'aria-label': 'Search the processes',
    oninput: () => change({}),
  });
  const body = html('div', { onpointerenter: hold, onpointerleave: () => (held = undefined) });
  const [count, filter] = [html('span', { class: 'muted' }), html('div')];
  const { element, tools } = card('processes', 'Processes', body);
  tools.append(count, html('span', { class: 'spacer' }), filter);
  tools.append(html('label', { class: 'search' }, icon('search'), search));

  /**
   * @param {Monitor} monitor
   * @param {boolean} isBusy
   */
  function render(monitor, isBusy) {
    last = { monitor, isBusy };
    const text = search.value.trim().toLowerCase();
    const rows = monitor.processes.filter(
      ({ name, pid, profileable }) =>
        (view.shown === 'all' || profileable !== false) &&
        (name.toLowerCase().includes(text) || `${pid}` === text),
    );
    const columns = columnsOf(profile, isBusy || !monitor.live).map(({ value, ...column }) => ({
      ...column,
      value: value && ((/** @type {Process} */ p) => value(held?.get(p.pid) ?? p)),
    }));
    /** @type {import('#report/web/ui/controls.js').Choice[]} */
    const choices = [
      ['all', 'All'],
      ['profileable', 'Profileable'],
    ];
    element.classList.toggle('stale', !monitor.live);
    count.textContent = monitor.processes.length > 0 ? formatCount(rows.length) : '';
    refill(
      filter,
      segmented('Which processes', choices, view.shown, (shown) => change({ shown })),
    );
    refill(
      body,
      dataTable({
        ...view,
        columns,
        rows,
        pageSize: PAGE_SIZE,
        change,
        rowAttributes: (p) => ({
          'data-key': p.pid,
          class: p.profileable ? 'choosable profileable' : 'choosable',
          tabindex: 0,
          title: 'Show what its memory consists of',
          onclick: ({ target }) => target.closest('button') || choose(p),
          onkeydown: ({ key, target }) => key === 'Enter' && target.matches('tr') && choose(p),
        }),
        empty: monitor.processes.length > 0 ? 'No process matches.' : 'Waiting for a device.',
      }),
    );
  }
  return { element, render };
}
