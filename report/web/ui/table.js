// A sortable, paged table. It keeps no state: the caller holds the order and the page.

import { button, iconButton } from '#report/web/ui/controls.js';
import { html } from '#report/web/ui/dom.js';
import { formatCount } from '#report/web/ui/format.js';
import { clamp } from '#report/web/ui/scale.js';

/** @import { Attributes, Child } from '#report/web/ui/dom.js' */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number | string} [value] what it sorts by, if it does
 * @property {boolean} [numeric] if so, it is set to the right and sorts largest first
 * @property {string} [hint]
 */

/**
 * @template Row
 * @typedef {object} Table
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} [sort] a column's key, with "-" before it for the reverse order
 * @property {number} [page] from 1
 * @property {number} [pageSize]
 * @property {(state: {sort: string, page: number}) => void} [change]
 * @property {(rows: Row[]) => void} [prepare] hears which rows are about to be drawn
 * @property {(row: Row) => Attributes} [rowAttributes]
 * @property {string} [empty] what to say when there are no rows
 */

/**
 * The first rows in the table's order. One page of many thousands costs no full sort.
 * @template Row
 * @param {Table<Row>} table
 * @param {number} count
 */
function firstRows({ columns, rows, sort = '' }, count) {
  const column = columns.find(({ key }) => key === sort.replace(/^-/, ''));
  if (!column?.value) return rows.slice(0, count);
  const values = rows.map(column.value);
  const sign = Boolean(column.numeric) === sort.startsWith('-') ? 1 : -1;
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) => (values[a] < values[b] ? -sign : values[a] > values[b] ? sign : a - b);
  /** @type {number[]} */
  let kept = [];
  const prune = () => (kept = kept.sort(compare).slice(0, count));
  for (let i = 0, last = -1; i < rows.length; i++)
    if ((last < 0 || compare(i, last) < 0) && kept.push(i) > 2 * count) last = prune()[count - 1];
  return prune().map((index) => rows[index]);
}

/**
 * @template Row
 * @param {Table<Row>} table
 * @param {Column<Row>} column
 */
function heading({ sort = '', change }, { key, title, value, numeric, hint }) {
  const sorted = sort === key || sort === `-${key}`;
  const order = Boolean(numeric) === (sort === key) ? 'descending' : 'ascending';
  const resort = () => change?.({ sort: sort === key ? `-${key}` : key, page: 1 });
  return html(
    'th',
    {
      scope: 'col',
      class: `column-${key}${numeric ? ' numeric' : ''}`,
      title: hint,
      'aria-sort': sorted && order,
    },
    value && change ? button(title, resort) : title,
  );
}

/**
 * @template Row
 * @param {Table<Row>} table
 */
export function dataTable(table) {
  const { columns, rows, sort = '', pageSize = Math.max(rows.length, 1) } = table;
  const pages = Math.ceil(rows.length / pageSize);
  const page = clamp(table.page ?? 1, 1, pages);
  const first = (page - 1) * pageSize;
  const shown = firstRows(table, first + pageSize).slice(first);
  table.prepare?.(shown);

  const turn = (/** @type {number} */ by) => () =>
    table.change?.({ sort, page: clamp(page + by, 1, pages) });
  return html(
    'div',
    { class: 'table' },
    html(
      'table',
      {},
      html(
        'thead',
        {},
        html(
          'tr',
          {},
          columns.map((column) => heading(table, column)),
        ),
      ),
      html(
        'tbody',
        {},
        shown.map((row) =>
          html(
            'tr',
            table.rowAttributes?.(row),
            columns.map(({ key, cell, numeric }) =>
              html('td', { class: `column-${key}${numeric ? ' numeric' : ''}` }, cell(row)),
            ),
          ),
        ),
      ),
    ),
    rows.length === 0 && html('p', { class: 'empty' }, table.empty),
    pages > 1 &&
      html(
        'div',
        { class: 'pager' },
        `${formatCount(first + 1)}–${formatCount(first + shown.length)} of ${formatCount(rows.length)}`,
        iconButton('back', 'Previous page', turn(-1), { 'aria-disabled': String(page === 1) }),
        iconButton('forward', 'Next page', turn(1), { 'aria-disabled': String(page === pages) }),
      ),
  );
}
