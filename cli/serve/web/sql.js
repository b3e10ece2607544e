// The SQL box.

import { ask, urlOf } from '#cli/serve/web/api.js';
import { closeButton, failureNote } from '#cli/serve/web/parts.js';
import { button, card } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { formatPlural } from '#report/web/ui/format.js';
import { dataTable } from '#report/web/ui/table.js';

/** @typedef {number | string | null} Cell */

const NO_OBJECTS = {
  cause: 'this database lacks the per-object rows of some Java dumps',
  remedy: "Run 'heaplapse ingest' on its trace to get them.",
};

/** It stays when another recording is chosen, so that one question can be put to several. */
let statement = 'SELECT * FROM heap_dump';

/** @param {{columns: string[], rows: Cell[][]}} result */
function resultTable({ columns: names, rows }) {
  const element = html('div');
  const columns = names.map((title, i) => ({
    key: `${i}`,
    title,
    numeric: rows.some((row) => typeof row[i] === 'number'),
    cell: (/** @type {Cell[]} */ row) =>
      html('span', { class: row[i] === null && 'muted', title: row[i] }, `${row[i] ?? 'NULL'}`),
    value: (/** @type {Cell[]} */ row) => row[i] ?? '',
  }));
  const change = (/** @type {{sort?: string, page?: number}} */ view) =>
    refill(element, dataTable({ ...view, columns, rows, pageSize: 20, change, empty: 'No rows.' }));
  change({});
  return element;
}

/** @param {string} input */
export function sqlPanel(input) {
  const [results, status] = [html('div', { class: 'column' }), html('span', { class: 'muted' })];
  const editor = html(
    'textarea',
    {
      rows: 4,
      spellcheck: 'false',
      'aria-label': 'SQL',
      oninput: () => (statement = editor.value),
      onkeydown: (event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
      },
    },
    statement,
  );
  const runButton = button('Run', run, { class: 'primary', title: 'Ctrl+Enter' });

  async function run() {
    if (runButton.disabled) return;
    runButton.disabled = true;
    status.textContent = 'Running…';
    const { value, failure } = await ask(urlOf('api/query', input), editor.value);
    const count = formatPlural(value?.results.at(-1)?.rows.length ?? 0, 'row');
    runButton.disabled = false;
    const isTable = value?.results.length > 0;
    status.textContent = !isTable ? '' : value.cut_short ? `${count}, cut off at the limit` : count;
    fill(
      results,
      failureNote(failure ?? (value.lacks_objects ? NO_OBJECTS : undefined)),
      value?.results.map(resultTable),
      value?.text && html('pre', {}, value.text),
    );
  }

  const { element, tools } = card('sql', 'SQL', editor, results);
  tools.append(
    html('span', { class: 'muted clipped spacer' }, input),
    status,
    runButton,
    closeButton(),
  );
  return element;
}
