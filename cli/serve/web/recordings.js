// The recordings in the folder.

import { urlOf } from '#cli/serve/web/api.js';
import { doubtOf, Readings } from '#cli/serve/web/folder.js';
import { failureNote, linkButton, placeOf, reportUrl } from '#cli/serve/web/parts.js';
import { button, card } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';
import { dataTable } from '#report/web/ui/table.js';

/** @import { Failure } from '#cli/serve/web/api.js' */
/** @import { Recording } from '#cli/serve/web/folder.js' */
/** @import { Column } from '#report/web/ui/table.js' */

const RECENT_COUNT = 4;
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/**
 * @param {Recording} recording
 * @param {Readings} readings
 * @param {boolean} isWanted
 */
function stateTag(recording, readings, isWanted = false) {
  if (recording.running) return html('span', { class: 'tag growth' }, 'Still recording');
  const [label, title] = doubtOf(readings.of(recording, isWanted)) ?? [];
  return label && html('span', { class: 'tag warning', title }, label);
}

/** @param {Recording} recording */
function downloads({ files }) {
  return files.map(({ name, kind, size_bytes: size }) =>
    html(
      'a',
      { href: urlOf('files', name), download: name, title: `${name}, ${formatSize(size)}` },
      kind,
    ),
  );
}

export function recordingsPanel() {
  const view = { sort: 'date', page: 1 };
  /** @type {Recording[]} */
  let recordings = [];
  /** @type {string[]} */
  let ticked = [];
  let folder = '';
  /** @type {Failure | undefined} */
  let failure;
  const readings = new Readings(draw);
  const body = html('div');
  const { element, tools } = card('recordings', 'Recordings', body);

  /** @param {Recording} recording */
  function tickBox({ name, running }) {
    const checked = ticked.includes(name);
    function onchange() {
      ticked = checked ? ticked.filter((other) => other !== name) : [...ticked, name].slice(-2);
      draw();
    }
    const label = `Compare ${name}`;
    return !running && html('input', { type: 'checkbox', 'aria-label': label, checked, onchange });
  }
  /** @type {Column<Recording>[]} */
  const columns = [
    { key: 'tick', title: '', cell: tickBox },
    { key: 'name', title: 'Name', cell: (r) => r.name, value: (r) => r.name },
    { key: 'state', title: '', cell: (r) => stateTag(r, readings, ticked.includes(r.name)) },
    {
      key: 'date',
      title: 'Recorded',
      numeric: true,
      cell: (r) => dates.format(1000 * r.modified),
      value: (r) => r.modified,
    },
    {
      key: 'size',
      title: 'Size',
      numeric: true,
      cell: (r) => formatSize(r.size),
      value: (r) => r.size,
    },
    { key: 'downloads', title: 'Download', cell: downloads },
    {
      key: 'actions',
      title: '',
      cell: ({ input: { name }, running }) =>
        !running && [
          linkButton('Report', reportUrl(name)),
          linkButton('Objects', placeOf({ objects: name })),
          linkButton('Table', placeOf({ table: name })),
          linkButton('SQL', placeOf({ sql: name })),
        ],
    },
  ];

  function draw() {
    const pair = recordings.filter(({ name }) => ticked.includes(name));
    const compare = () => location.assign(reportUrl(pair[0].input.name, pair[1].input.name));
    refill(
      tools,
      html('span', { class: 'muted clipped spacer' }, folder !== '.' && `in ${folder}`),
      pair.length < 2 && html('span', { class: 'muted hint' }, 'Tick two to compare them'),
      button('Compare', compare, { class: 'primary', disabled: pair.length < 2 }),
    );
    refill(
      body,
      failureNote(failure) ??
        dataTable({
          ...view,
          columns,
          rows: recordings,
          pageSize: 10,
          change: (changes) => Object.assign(view, changes) && draw(),
          rowAttributes: ({ name }) => ({ 'data-key': name }),
          empty: 'Nothing yet. Profile a process, or put a trace in this folder.',
        }),
    );
  }
  return {
    element,
    /** @param {{folder: string, recordings: Recording[], failure?: Failure}} listing */
    render(listing) {
      ({ folder, recordings, failure } = listing);
      draw();
    },
  };
}

export function recentPanel() {
  /** @type {Recording[]} */
  let recent = [];
  const body = html('div', { class: 'choices' });
  const readings = new Readings(draw);

  /** @param {Recording} recording */
  function entry(recording) {
    const { name, input, running, modified, size } = recording;
    return html(
      'a',
      { href: !running && reportUrl(input.name), title: name },
      html('strong', { class: 'clipped' }, name),
      html('span', { class: 'muted' }, formatSize(size)),
      html('span', { class: 'muted' }, dates.format(1000 * modified)),
      stateTag(recording, readings),
    );
  }
  function draw() {
    refill(
      body,
      recent.map(entry),
      recent.length === 0 && html('p', { class: 'muted' }, 'None yet.'),
    );
  }
  return {
    element: card('recent', 'Recent recordings', body).element,
    /** @param {Recording[]} recordings */
    render(recordings) {
      recent = recordings.slice(0, RECENT_COUNT);
      draw();
    },
  };
}
