// One recording's hot spots, as `flame --format table` prints them, under what it would warn of.

import { ask, askText, urlOf } from '#cli/serve/web/api.js';
import {
  closeButton,
  failureNote,
  linkButton,
  placeOf,
  problemNotes,
  reportUrl,
} from '#cli/serve/web/parts.js';
import { heapTitle, processTitle } from '#report/web/model/report.js';
import { card, checkbox, menu, segmented } from '#report/web/ui/controls.js';
import { fill, html } from '#report/web/ui/dom.js';

/** @import { Info } from '#cli/serve/web/api.js' */
/** @import { Choice } from '#report/web/ui/controls.js' */

/**
 * What to show, as the address has it and as `flame` takes it. Empty is the default.
 * @typedef {{process: string, heap: string, metric: string, partial: string}} Choices
 */

/**
 * Fills in what the address leaves open, so that the controls say what the table shows.
 * @param {Info} info
 * @param {Choices} given
 */
function choose({ processes, sample_metrics: metrics }, given) {
  const dumped = processes.filter(({ heaps }) => heaps.length > 0);
  const dumpsOf = (/** @type {typeof dumped[0]} */ { heaps }) =>
    heaps.flatMap(({ dumps }) => dumps);
  const process =
    dumped.find(({ pid }) => `${pid}` === given.process) ??
    dumped.toSorted((a, b) => dumpsOf(b).length - dumpsOf(a).length).at(0);
  const named = process?.heaps.find(({ heap }) => heap === given.heap) ?? process?.heaps[0];
  const metric =
    metrics.find(({ name }) => name === given.metric) ?? (named ? undefined : metrics[0]);
  return { dumped, process, heap: metric ? undefined : named, metric };
}

/**
 * @param {string} input
 * @param {Info} info
 * @param {Choices} given
 */
function controls(input, info, given) {
  const { dumped, process, heap, metric } = choose(info, given);
  const go = (/** @type {Partial<Choices>} */ changes) =>
    (location.hash = placeOf({ table: input, ...given, ...changes }));
  /** @type {Choice[]} */
  const lifetimes = dumped.map((each) => [`${each.pid}`, processTitle(each)]);
  /** @type {Choice[]} */
  const heaps = (process?.heaps ?? []).map(({ heap: name, kind }) => [
    `heap ${name}`,
    heapTitle({ name, kind }),
  ]);
  /** @type {Choice[]} */
  const samples = info.sample_metrics.map(({ name }) => [
    `metric ${name}`,
    heapTitle({ name, kind: 'samples' }),
  ]);
  const chooseSource = (/** @type {string} */ value) => {
    const [key, ...name] = value.split(' ');
    go({ heap: '', metric: '', [key]: name.join(' ') });
  };
  const source = heap ? `heap ${heap.heap}` : `metric ${metric?.name}`;
  return [
    heap?.dumps.some(({ whole }) => !whole) &&
      checkbox('Last dump, even if partial', given.partial !== '', (checked) =>
        go({ partial: checked ? '1' : '' }),
      ),
    heap && menu('Process', lifetimes, `${process?.pid}`, (pid) => go({ process: pid })),
    segmented('What to show', [...heaps, ...samples], source, chooseSource),
  ];
}

/**
 * @param {string} input
 * @param {Info} info
 * @param {Choices} given
 */
function tableUrl(input, info, given) {
  const { process, heap, metric } = choose(info, given);
  if (!heap) return urlOf('flame', input, { format: 'table', metric: metric?.name ?? '' });
  const dump = given.partial && `${heap.dumps.length}`;
  const options = { format: 'table', process: `${process?.pid}`, heap: heap.heap, dump };
  return urlOf('flame', input, options) + (given.partial && '&partial');
}

/**
 * @param {string} input
 * @param {Choices} given
 */
export function hotSpotsPanel(input, given) {
  const body = html('div', { class: 'column' }, html('p', { class: 'empty' }, 'Reading…'));
  const switches = html('div', { class: 'row' });
  const { element, tools } = card('hot-spots', 'Hot spots', body);
  fill(
    tools,
    html('span', { class: 'muted clipped spacer' }, input),
    switches,
    linkButton('Report', reportUrl(input)),
    closeButton(),
  );

  async function read() {
    const { value: info, failure: refusal } = await ask(urlOf('api/info', input));
    if (!info) return fill(body, failureNote(refusal));
    fill(switches, controls(input, info, given));
    const { text, failure } = await askText(tableUrl(input, info, given));
    const { heap } = choose(info, given);
    const isAllPartial = heap && !given.partial && heap.dumps.every(({ whole }) => !whole);
    const remedy = isAllPartial ? 'Tick "Last dump, even if partial" to see what there is.' : null;
    fill(
      body,
      problemNotes(info.problems),
      failureNote(failure && { ...failure, remedy: remedy ?? failure.remedy }),
      text && html('pre', {}, text),
    );
  }
  read();
  return element;
}
