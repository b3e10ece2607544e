// One object: its fields and values, what points to it, its path from a root, and what it dominates.

import { addressOf, objectLink, pageLinks } from '#cli/serve/web/objects/links.js';
import { linkButton, tile } from '#cli/serve/web/parts.js';
import { html } from '#report/web/ui/dom.js';
import { formatCount, formatSize } from '#report/web/ui/format.js';
import { withoutPackage } from '#report/web/ui/marked_path.js';

/** @import { Link, Member, ObjectGroup, Paged, Place } from '#cli/serve/web/objects/links.js' */
/** @import { Child } from '#report/web/ui/dom.js' */

/**
 * @typedef {{type: string, width: number, height: number, base64: string}} Picture
 *
 * @typedef {object} ObjectDetails
 * @property {Link} object
 * @property {number} class_id
 * @property {number} size_bytes
 * @property {number} native_bytes
 * @property {string | null} root_type
 * @property {string | null} owner
 * @property {string | null} text
 * @property {Picture | null} picture
 * @property {Paged<Member>} members
 * @property {Paged<Member>} referrers
 * @property {Member[]} path from the object upwards
 * @property {Paged<ObjectGroup>} dominated
 */

/** @param {Picture} picture */
function pictureElement({ type, width, height, base64 }) {
  const label = `A bitmap of ${width} by ${height} pixels`;
  if (type !== 'rgba')
    return html('img', { class: 'picture', src: `data:${type};base64,${base64}`, alt: label });
  const pixels = Uint8ClampedArray.from(atob(base64), (byte) => byte.charCodeAt(0));
  // Android multiplies each colour by the alpha.
  for (let i = 0; i < pixels.length; i++) if (i % 4 < 3) pixels[i] *= 255 / (pixels[i | 3] || 255);
  const canvas = html('canvas', {
    class: 'picture',
    width,
    height,
    role: 'img',
    'aria-label': label,
  });
  canvas
    .getContext('2d')
    ?.putImageData(new ImageData(pixels.subarray(0, 4 * width * height), width), 0, 0);
  return canvas;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {(Child | Child[])[][]} rows a name, a value and a size
 * @param {Child} [after]
 */
function section(id, title, rows, after) {
  const cells = (/** @type {(Child | Child[])[]} */ row) => row.map((cell) => html('td', {}, cell));
  return html(
    'section',
    { id },
    html('h3', {}, title),
    rows.length > 0
      ? html(
          'table',
          { class: 'members' },
          rows.map((row) => html('tr', {}, cells(row))),
        )
      : html('p', { class: 'muted' }, 'None.'),
    after,
  );
}

/**
 * @param {Place} place
 * @param {ObjectDetails} details
 * @param {boolean} hasValues
 */
export function objectView(place, details, hasValues) {
  const { object, members, referrers, dominated, picture, text, owner } = details;
  const row = (/** @type {Member} */ { name, object: link, value }) => [
    html('code', { title: name }, name?.split('.').at(-1) ?? 'root'),
    value ?? objectLink(place, link),
    link && link.reachable && formatSize(link.retained_bytes),
  ];
  const group = (/** @type {ObjectGroup} */ each) => [
    `${formatCount(each.count)} ×`,
    each.object
      ? objectLink(place, each.object)
      : html(
          'a',
          { href: addressOf(place, { tree: 1, object: object.id, class: each.class_id }) },
          withoutPackage(each.class),
        ),
    formatSize(each.retained_bytes),
  ];
  const facts = [
    details.root_type && `A GC root: ${details.root_type}.`,
    owner && `Charged to ${owner}.`,
    !hasValues && 'Only an HPROF file has the values of fields.',
  ];
  return [
    html(
      'h3',
      { class: 'subject' },
      html('a', { href: addressOf(place, { class: details.class_id }) }, object.class),
      ` #${object.id}`,
      object.state === 'dead' && html('span', { class: 'tag growth' }, 'dead'),
      !object.reachable && html('span', { class: 'tag' }, 'garbage'),
    ),
    html('p', { class: 'muted' }, facts.filter(Boolean).join(' ')),
    html(
      'dl',
      { class: 'tiles' },
      tile('Own size', formatSize(details.size_bytes)),
      details.native_bytes > 0 && tile('Native', formatSize(details.native_bytes)),
      tile('Retained', formatSize(object.retained_bytes)),
    ),
    text !== null && html('pre', { class: 'contents' }, text),
    picture && pictureElement(picture),
    html(
      'div',
      { class: 'parts' },
      section('members', 'Fields', members.rows.map(row), pageLinks(place, 'page', members.total)),
      html(
        'div',
        { class: 'column' },
        section('path', 'Path from a root', details.path.toReversed().map(row)),
        section(
          'referrers',
          'Pointed to by',
          referrers.rows.map(row),
          pageLinks(place, 'referrer_page', referrers.total),
        ),
        section(
          'dominated',
          'Dominates',
          dominated.rows.map(group),
          dominated.total > 0 &&
            linkButton('As a treemap', addressOf(place, { tree: 1, object: object.id })),
        ),
      ),
    ),
  ];
}
