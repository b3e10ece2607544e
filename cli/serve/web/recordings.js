// The recordings in the folder.

import { urlOf } from '#cli/serve/web/api.js';
import { linkButton } from '#cli/serve/web/parts.js';
import { button, card } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';
import { dataTable } from '#report/web/ui/table.js';

/** @import { SavedFile } from '#cli/serve/web/api.js' */
/** @import { Column } from '#report/web/ui/table.js' */

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} input the file that is read: its database, unless its trace is newer
 * @property {SavedFile[]} files
 * @property {number} modified in seconds
 * @property {number} size
 */

const KINDS = ['trace', 'profile', 'database', 'report'];
const RECENT_COUNT = 4;
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/**
 * Newest first.
 * @param {SavedFile[]} all
 * @returns {Recording[]}
 */
export function recordingsOf(all) {
  const ordered = all.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  return [...new Set(all.map((file) => file.recording))]
    .flatMap((name) => {
      const files = ordered.filter((file) => file.recording === name);
      // A database that is older than its trace was made of an earlier recording.
      const isCurrent = (/** @type {SavedFile} */ file) =>
        file.kind === 'database' && file.modified_unix_ms >= files[0].modified_unix_ms;
      const input = files.find(isCurrent) ?? files[0];
      const size = files.reduce((sum, file) => sum + file.size_bytes, 0);
      const modified = files[0].modified_unix_s;
      return input.kind === 'report' ? [] : { name, input: input.name, files, modified, size };
    })
    .sort((a, b) => b.modified - a.modified || b.name.localeCompare(a.name));
}

/** The address of a part of the tab, as main.js reads it. */
export function placeOf(/** @type {Record<string, string>} */ parameters) {
  return `#${new URLSearchParams({ tab: 'recordings', ...parameters })}`;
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
  const body = html('div');
  const { element, tools } = card('recordings', 'Recordings', body);

  /** @param {Recording} recording */
  function tickBox({ name }) {
    const checked = ticked.includes(name);
    function onchange() {
      ticked = checked ? ticked.filter((other) => other !== name) : [...ticked, name].slice(-2);
      draw();
    }
    return html('input', { type: 'checkbox', 'aria-label': `Compare ${name}`, checked, onchange });
  }
  /** @type {Column<Recording>[]} */
  const columns = [
    { key: 'tick', title: '', cell: tickBox },
    { key: 'name', title: 'Name', cell: (r) => r.name, value: (r) => r.name },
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
      cell: ({ input }) => [
        linkButton('Report', urlOf('report', input)),
        linkButton('Table', placeOf({ table: input })),
        linkButton('SQL', placeOf({ sql: input })),
      ],
    },
  ];

  function draw() {
    const pair = recordings.filter(({ name }) => ticked.includes(name));
    const compare = () => (location.hash = placeOf({ table: pair[0].input, base: pair[1].input }));
    refill(
      tools,
      html('span', { class: 'muted clipped spacer' }, folder !== '.' && `in ${folder}`),
      pair.length < 2 && html('span', { class: 'muted hint' }, 'Tick two to compare them'),
      button('Compare', compare, { class: 'primary', disabled: pair.length < 2 }),
    );
    refill(
      body,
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
    /** @param {{folder: string, recordings: Recording[]}} listing */
    render(listing) {
      ({ folder, recordings } = listing);
      draw();
    },
  };
}

export function recentPanel() {
  const body = html('div', { class: 'choices' });
  return {
    element: card('recent', 'Recent recordings', body).element,
    /** @param {Recording[]} recordings */
    render(recordings) {
      refill(
        body,
        recordings
          .slice(0, RECENT_COUNT)
          .map(({ name, input, modified, size }) =>
            html(
              'a',
              { href: urlOf('report', input), title: name },
              html('strong', { class: 'clipped' }, name),
              html('span', { class: 'muted' }, formatSize(size)),
              html('span', { class: 'muted' }, dates.format(1000 * modified)),
            ),
          ),
        recordings.length === 0 && html('p', { class: 'muted' }, 'None yet.'),
      );
    },
  };
}
