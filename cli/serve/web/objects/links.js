// What the object browser is told, and links between its views. Each view is an address, so Back works.

import { placeOf } from '#cli/serve/web/parts.js';
import { html } from '#report/web/ui/dom.js';
import { formatCount } from '#report/web/ui/format.js';
import { withoutPackage } from '#report/web/ui/marked_path.js';

/**
 * @typedef {Record<string, string>} Place The parameters of the address.
 * @typedef {{id: number, class: string, retained_bytes: number, reachable: boolean, state: string,
 *   text: string | null}} Link
 * @typedef {{class_id: number, class: string, count: number, size_bytes: number,
 *   retained_bytes: number, object: Link | null, tiles?: ObjectGroup[], inside?: number | null,
 *   owner?: string | null}} ObjectGroup
 * @typedef {{name: string | null, object?: Link | null, value?: string}} Member
 */
/**
 * @template Row
 * @typedef {{rows: Row[], total: number}} Paged
 */

const PAGE_SIZE = 50;

/**
 * The address of another view of the same dump.
 * @param {Place} place
 * @param {Record<string, string | number | undefined>} view
 */
export function addressOf({ objects, process, dump }, view = {}) {
  const entries = Object.entries({ objects, process, dump, ...view });
  return placeOf(
    Object.fromEntries(
      entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]])),
    ),
  );
}

/**
 * @param {Place} place
 * @param {Link | null | undefined} link
 */
export function objectLink(place, link) {
  if (!link) return html('span', { class: 'muted' }, 'null');
  return html(
    'span',
    {},
    html(
      'a',
      { href: addressOf(place, { object: link.id }), title: link.class },
      withoutPackage(link.class),
    ),
    html('span', { class: 'muted' }, ` #${link.id}`),
    link.state === 'dead' && html('span', { class: 'tag growth' }, 'dead'),
    !link.reachable && html('span', { class: 'tag' }, 'garbage'),
    link.text !== null && html('q', {}, link.text),
  );
}

/**
 * @param {Place} place
 * @param {string} key of the page's number
 * @param {number} total
 */
export function pageLinks(place, key, total) {
  const page = Number(place[key] ?? 1);
  const [first, last] = [(page - 1) * PAGE_SIZE + 1, Math.min(page * PAGE_SIZE, total)];
  const link = (/** @type {string} */ label, /** @type {number} */ to) =>
    html('a', { class: 'button', href: placeOf({ ...place, [key]: `${to}` }) }, label);
  return (
    total > PAGE_SIZE &&
    html(
      'div',
      { class: 'pager' },
      `${formatCount(first)}–${formatCount(last)} of ${formatCount(total)}`,
      page > 1 && link('Previous', page - 1),
      last < total && link('Next', page + 1),
    )
  );
}
