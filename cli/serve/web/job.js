// The recording that runs, or how the last one ended.

import { ask } from '#cli/serve/web/api.js';
import {
  failureNote,
  linkButton,
  pill,
  problemNotes,
  reportUrl,
  tile,
} from '#cli/serve/web/parts.js';
import { button, card, meter, swatch } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatCount, formatDuration, formatSize, SECOND } from '#report/web/ui/format.js';
import { clamp, countBelow } from '#report/web/ui/scale.js';
import { TimeChart } from '#report/web/ui/time_chart.js';

/** @import { Entry, Failure, Job, Progress } from '#cli/serve/web/api.js' */

/** @type {Record<string, [label: string, tone: Parameters<typeof pill>[1]]>} */
const STATES = {
  starting: ['Starting', 'muted'],
  recording: ['Recording', 'growth'],
  reconnecting: ['Reconnecting', 'warning'],
  stopping: ['Taking the final dumps', 'muted'],
  digesting: ['Writing the report', 'muted'],
  finished: ['Finished', 'good'],
  inconclusive: ['Inconclusive', 'warning'],
  cancelled: ['Cancelled and discarded', 'muted'],
  error: ['Failed', 'warning'],
  abandoned: ['Ended with the dashboard', 'muted'],
};

const ABANDONED = {
  cause: 'the dashboard stopped answering during this recording',
  remedy: 'Ctrl-C in its terminal stops a recording in order, and says there which files it wrote.',
};

/** @param {Job} job */
function stateOf({ progress: { state }, verdict }) {
  if (!verdict) return ['finished', 'cancelled', 'error'].includes(state) ? 'digesting' : state;
  if (verdict.state !== 'finished') return verdict.state;
  return verdict.error ? 'error' : verdict.exit_code ? 'inconclusive' : 'finished';
}

/**
 * The name of the database that it wrote, if it did.
 * @param {Job} job
 */
export function resultOf({ verdict }) {
  return verdict?.database?.split('/').at(-1);
}

/** @param {string} heap */
function heapLook(heap) {
  if (heap === 'native' || heap === 'libc.malloc') return ['Native dumps', 'var(--native)'];
  if (heap === 'java') return ['Java dumps', 'var(--java)'];
  return [heap === 'com.android.art' ? 'Allocation dumps' : heap, 'var(--other)'];
}

/** @param {Job} job */
function plotOf({ curve, log, progress, running }) {
  const times = curve.elapsed_ns;
  const values = curve.rss_bytes.map((size) => size ?? NaN);
  const valueAt = (/** @type {number} */ time) => {
    const after = Math.min(countBelow(times, time), times.length - 1);
    const before = Math.max(after - 1, 0);
    const share = clamp((time - times[before]) / (times[after] - times[before] || 1), 0, 1);
    return values[before] + share * (values[after] - values[before]);
  };
  // A line that breaks after each point is drawn as dots.
  const dumps = progress.heaps.map(({ heap }) => {
    const [name, color] = heapLook(heap);
    const moments = log.filter((entry) => entry.heap === heap).map((entry) => entry.elapsed_ns);
    return {
      name: `RSS at ${name.toLowerCase()}`,
      color,
      times: moments.flatMap((time) => [time, time]),
      values: moments.flatMap((time) => [valueAt(time), NaN]),
    };
  });
  const flags = log
    .filter(({ type }) => type === 'mark' || type === 'process_exit')
    .map(({ type, elapsed_ns, message }) => ({
      time: elapsed_ns,
      label: message,
      kind: type,
      alarm: type !== 'mark',
    }));
  const planned = running ? (progress.duration_ns ?? 30 * SECOND) : SECOND;
  return {
    start: 0,
    end: Math.max(progress.elapsed_ns, planned),
    unit: 'bytes',
    lines: [{ name: 'RSS', color: 'var(--rss)', times, values, area: true }, ...dumps],
    flags,
  };
}

/** @param {Job} job */
function tilesOf({ progress, curve }) {
  const rss = curve.rss_bytes.at(-1);
  return [
    tile([swatch('var(--rss)'), 'RSS'], rss ? formatSize(rss) : '–'),
    ...progress.heaps.map(({ heap, dumps }) => {
      const [name, color] = heapLook(heap);
      return tile([swatch(color), name], formatCount(dumps));
    }),
    tile('Trace', formatSize(progress.trace_bytes)),
  ];
}

/** @param {Progress['buffers'][number]} buffer */
function gauge({ label, size_bytes: size, used_bytes: used, lost_chunks: lost }) {
  return [
    html('span', { class: 'clipped' }, label),
    meter(used / (size || 1)),
    lost > 0
      ? html('span', { class: 'warning' }, 'losing data')
      : html('span', { class: 'muted' }, `${formatSize(used)} of ${formatSize(size)}`),
  ];
}

/** @param {Entry} entry */
function logLine({ type, elapsed_ns: elapsed, message, remedy }) {
  return html(
    'li',
    { class: type === 'warning' && 'warning' },
    html('span', { class: 'muted' }, `${(elapsed / SECOND).toFixed(1)} s`),
    html('span', {}, message, remedy && `. ${remedy}`),
  );
}

/**
 * Asks before a recording is deleted. Enter and Esc both keep it.
 * @param {() => void} discard
 */
function discardDialog(discard) {
  /** @type {HTMLDialogElement} */
  const dialog = html(
    'dialog',
    { 'aria-label': 'Cancel the recording' },
    html('h2', {}, 'Delete what has been recorded?'),
    html('p', {}, 'This cannot be undone. Stop ends the recording and keeps it.'),
    html(
      'div',
      { class: 'row', onclick: ({ target }) => target.matches('button') && dialog.close() },
      button('Delete it', discard, { class: 'growth' }),
      html('span', { class: 'spacer' }),
      button('Keep it', () => {}, { class: 'primary', autofocus: true }),
    ),
  );
  return dialog;
}

/** @param {() => void} refresh asks for the job afresh, and then renders it */
export function jobPanel(refresh) {
  /** @type {Failure | undefined} of the last action */
  let failure;
  let shown = 0;
  const question = discardDialog(() => act('cancel'));
  const chart = new TimeChart("The process's memory over time", 190);
  const [problems, tiles] = [html('div', { class: 'column' }), html('dl', { class: 'tiles' })];
  const gauges = html('div', { id: 'buffers' });
  const log = html('ol', { id: 'log', tabindex: 0, 'aria-label': 'Log' });
  const course = html(
    'div',
    { class: 'course' },
    html('div', {}, tiles, chart.element),
    html('div', {}, html('h3', {}, 'Buffers on the device'), gauges, html('h3', {}, 'Log'), log),
  );
  const { element, heading, tools } = card('job', '', problems, course);
  element.hidden = true;
  element.append(question);

  /** @param {'stop' | 'cancel' | 'dismiss'} action */
  async function act(action) {
    const refusal = (await ask(`api/job/${action}`, '')).failure;
    failure = refusal && { ...refusal, cause: `could not ${action} it: ${refusal.cause}` };
    refresh();
  }

  /**
   * @param {Job} job
   * @param {string} state
   */
  function controls(job, state) {
    const { elapsed_ns: elapsed, duration_ns: duration } = job.progress;
    const [result, runs] = [resultOf(job), job.running && state !== 'abandoned'];
    const planned = runs && duration ? ` of ${formatDuration(duration)}` : '';
    const canStop = state === 'recording' || state === 'reconnecting';
    return [
      pill(...STATES[state], 'job-state'),
      html('span', { class: 'muted spacer' }, elapsed > 0 && formatDuration(elapsed) + planned),
      runs && button('Cancel…', () => question.showModal(), { title: 'Delete the recording' }),
      runs && button('Stop', () => act('stop'), { class: 'primary', disabled: !canStop }),
      !job.running && button('Dismiss', () => act('dismiss')),
      result && linkButton('Open the report', reportUrl(result), { class: 'button primary' }),
    ];
  }

  /**
   * @param {Job | null} job
   * @param {boolean} isStale it is the last that was heard, and the server no longer answers
   */
  function render(job, isStale = false) {
    element.hidden = !job;
    if (!job?.running || isStale) question.close();
    if (!job) return;
    const { apps, options } = job.settings;
    const pid = options.find((word) => word.startsWith('--pid='))?.replace('--pid=', 'pid ');
    const state = isStale && job.running ? 'abandoned' : stateOf(job);
    if (job.number !== shown) [shown, failure] = [job.number, undefined];
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    heading.textContent = apps.join(', ') || pid || 'Recording';
    course.hidden = !job.running && (job.curve.elapsed_ns.length === 0 || state === 'cancelled');
    refill(tools, controls(job, state));
    refill(
      problems,
      failureNote(failure),
      failureNote(state === 'abandoned' ? ABANDONED : job.verdict?.error),
      problemNotes(job.verdict?.problems),
    );
    refill(tiles, tilesOf(job));
    refill(gauges, job.progress.buffers.flatMap(gauge));
    refill(log, job.log.map(logLine));
    if (isAtEnd) log.scrollTop = log.scrollHeight;
    chart.draw(plotOf(job));
  }
  return { element, render };
}
