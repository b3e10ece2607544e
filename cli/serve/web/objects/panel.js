// The object browser: classes, their instances, one object, and the dominator treemap.

import { ask, urlOf } from '#cli/serve/web/api.js';
import { addressOf, objectLink, pageLinks } from '#cli/serve/web/objects/links.js';
import { objectView } from '#cli/serve/web/objects/object.js';
import { treemapView } from '#cli/serve/web/objects/treemap.js';
import { closeButton, failureNote, linkButton } from '#cli/serve/web/parts.js';
import { processTitle } from '#report/web/model/report.js';
import { card, menu } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';
import { formatCount, formatPlural, formatSize } from '#report/web/ui/format.js';
import { ownerList } from '#report/web/ui/owner_list.js';
import { dataTable } from '#report/web/ui/table.js';

/** @import { ObjectGroup, Paged, Place } from '#cli/serve/web/objects/links.js' */
/** @import { Choice } from '#report/web/ui/controls.js' */
/** @import { Column } from '#report/web/ui/table.js' */

/**
 * @typedef {{processes: {name: string | null, pid: number}[], pid: number, dump: number,
 *   dump_count: number, whole: boolean, has_values: boolean}} About
 */

/** @type {(key: 'count' | 'size_bytes' | 'retained_bytes', title: string) => Column<ObjectGroup>} */
const figureColumn = (key, title) => ({
  key,
  title,
  numeric: true,
  cell: (row) => (key === 'count' ? formatCount : formatSize)(row[key]),
  value: (row) => row[key],
});
const SIZES = [figureColumn('size_bytes', 'Own size'), figureColumn('retained_bytes', 'Retained')];

/**
 * The filter, the order and the page are kept in the address, for Back to find them.
 * @param {Place} place
 * @param {ObjectGroup[]} classes
 */
function classesView(place, classes) {
  const view = {
    filter: place.filter ?? '',
    sort: place.sort ?? 'retained_bytes',
    page: Number(place.at ?? 1),
  };
  const body = html('div');
  /** @type {Column<ObjectGroup>[]} */
  const columns = [
    {
      key: 'class',
      title: 'Class',
      value: (row) => row.class,
      cell: (row) => html('a', { href: addressOf(place, { class: row.class_id }) }, row.class),
    },
    figureColumn('count', 'Instances'),
    ...SIZES,
  ];
  /** @param {Partial<typeof view>} changes */
  function change(changes) {
    const { filter, sort, page } = Object.assign(view, changes);
    history.replaceState(null, '', addressOf(place, { filter, sort, at: page }));
    draw();
  }
  function draw() {
    const rows = classes.filter((row) =>
      row.class.toLowerCase().includes(view.filter.toLowerCase()),
    );
    refill(
      body,
      dataTable({
        ...view,
        columns,
        rows,
        pageSize: 15,
        change,
        empty: 'No class has that in its name.',
      }),
    );
  }
  draw();
  const field = html('input', {
    type: 'search',
    placeholder: 'Filter classes',
    'aria-label': 'Filter classes',
    value: view.filter,
    oninput: () => change({ filter: field.value, page: 1 }),
  });
  return [field, body];
}

/**
 * @param {Place} place
 * @param {Paged<ObjectGroup> & {class: string}} instances
 */
function instancesView(place, { class: name, rows, total }) {
  /** @type {Column<ObjectGroup>[]} */
  const columns = [
    { key: 'object', title: 'Instance', cell: (row) => objectLink(place, row.object) },
    ...SIZES.map((column) => ({ ...column, value: undefined })),
  ];
  return [
    html('h3', {}, `${name}: ${formatPlural(total, 'reachable instance')}`),
    dataTable({ columns, rows, pageSize: rows.length || 1 }),
    pageLinks(place, 'page', total),
  ];
}

/**
 * Classes and objects are numbered anew in each dump, so another starts from the top.
 * @param {Place} place
 * @param {About} about
 */
function dumpChoice(place, { processes, pid, dump, dump_count: count }) {
  const go = (/** @type {Place} */ choice) =>
    location.assign(addressOf({ objects: place.objects, ...choice }, { tree: place.tree }));
  /** @type {Choice[]} */
  const dumps = Array.from({ length: count }, (_, i) => [`${i + 1}`, `Dump ${i + 1} of ${count}`]);
  /** @type {Choice[]} */
  const choices = processes.map((each) => [`${each.pid}`, processTitle(each)]);
  return [
    menu('Process', choices, `${pid}`, (process) => go({ process })),
    menu('Dump', dumps, `${dump}`, (number) => go({ process: place.process, dump: number })),
  ];
}

/** @param {Place} place */
export function objectsPanel(place) {
  const body = html(
    'div',
    { 'aria-busy': 'true' },
    html('p', { class: 'empty placeholder' }, 'Reading the dump…'),
  );
  const { element, tools } = card('objects', `Objects of ${place.objects}`, body);
  const keys = ['process', 'dump', 'class', 'object', 'tree', 'page', 'referrer_page'];
  const question = Object.fromEntries(keys.map((key) => [key, place[key] ?? '']));
  ask(urlOf('api/objects', place.objects, question)).then(({ value, failure }) => {
    const { about, classes, owners, instances, object, tree } = value ?? {};
    body.removeAttribute('aria-busy');
    fill(
      tools,
      about && dumpChoice(place, about),
      linkButton('Classes', addressOf(place), { 'aria-current': String(Boolean(classes)) }),
      linkButton('Treemap', addressOf(place, { tree: 1 }), {
        'aria-current': String(Boolean(tree)),
      }),
      closeButton(),
    );
    fill(
      body,
      failureNote(failure),
      about?.whole === false &&
        html(
          'p',
          { class: 'warning' },
          'Part of this dump is missing, so sizes and paths may be wrong.',
        ),
      classes &&
        html(
          'div',
          { class: 'beside' },
          html('div', {}, classesView(place, classes)),
          html('div', {}, html('h3', {}, 'Largest owners'), ownerList(owners, 15)),
        ),
      instances && instancesView(place, instances),
      object && objectView(place, object, about.has_values),
      tree && treemapView(place, tree),
    );
  });
  return element;
}
