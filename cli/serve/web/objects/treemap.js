// What one object dominates, as areas. A click zooms in, and the trail above leads back out.

import { addressOf } from '#cli/serve/web/objects/links.js';
import { linkButton } from '#cli/serve/web/parts.js';
import { html } from '#report/web/ui/dom.js';
import { formatCount, formatSize } from '#report/web/ui/format.js';
import { withoutPackage } from '#report/web/ui/marked_path.js';

/** @import { Link, ObjectGroup, Place } from '#cli/serve/web/objects/links.js' */

/** The width of the map over its height, as objects.css has it. */
const ASPECT = 2.4;

/**
 * Squarified: a strip along the short side takes tiles for as long as that makes them squarer.
 * @param {number[]} shares of the area, largest first
 * @param {number} aspect
 * @returns {number[][]} left, top, width and height, as shares of the sides
 */
function squarify(shares, aspect) {
  const places = [];
  let [left, top, width, height] = [0, 0, aspect, 1];
  for (let first = 0, end = 1; first < shares.length; first = end++) {
    const side = Math.min(width, height);
    const depthOf = (/** @type {number} */ to) =>
      (aspect * shares.slice(first, to).reduce((sum, each) => sum + each)) / side;
    const worst = (/** @type {number} */ to) =>
      Math.max(
        (aspect * shares[first]) / depthOf(to) ** 2,
        depthOf(to) ** 2 / (aspect * shares[to - 1]),
      );
    while (end < shares.length && worst(end + 1) <= worst(end)) end++;
    const [depth, isColumn] = [depthOf(end), width >= height];
    for (let i = first, along = 0; i < end; along += (aspect * shares[i++]) / depth) {
      const length = (aspect * shares[i]) / depth;
      places.push(
        isColumn ? [left, top + along, depth, length] : [left + along, top, length, depth],
      );
    }
    if (isColumn) [left, width] = [left + depth, width - depth];
    else [top, height] = [top + depth, height - depth];
  }
  return places.map(([x, y, across, down]) => [x / aspect, y, across / aspect, down]);
}

/**
 * A collection or an array goes by the field that owns it.
 * @param {ObjectGroup} group
 */
function labelOf({ class: name, count, owner, object }) {
  const isNamed = owner && !owner.startsWith('[') && !name.includes(owner);
  const what = `${count > 1 ? `${formatCount(count)} × ` : ''}${withoutPackage(name)}`;
  const label = isNamed ? `${withoutPackage(owner)}: ${what}` : what;
  return object?.state === 'dead' ? `${label} (dead)` : label;
}

/**
 * One that dominates nothing more opens as an object.
 * @param {ObjectGroup} group
 */
function viewOf({ object, inside, class_id: id, retained_bytes: size, size_bytes: own }) {
  if (object && size === own) return { object: object.id };
  return { tree: 1, object: inside ?? undefined, class: object ? undefined : id };
}

/**
 * @param {Place} place
 * @param {ObjectGroup[]} all
 * @param {number} total
 * @param {number} aspect
 * @returns {HTMLElement[]}
 */
function tilesOf(place, all, total, aspect) {
  const groups = all.filter(({ retained_bytes: size }) => size > total / 2000);
  const places = squarify(
    groups.map(({ retained_bytes: size }) => size / total),
    aspect,
  );
  return groups.map((group, i) => {
    const { class: name, object, retained_bytes: size, tiles } = group;
    const [left, top, width, height] = places[i].map((share) => 100 * share);
    const hue = [...name].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 360, 0);
    return html(
      'div',
      {
        class: 'area',
        style: `left: ${left}%; top: ${top}%; width: ${width}%; height: ${height}%; --hue: ${hue}`,
      },
      html(
        'a',
        {
          href: addressOf(place, viewOf(group)),
          title: `${name}: ${formatCount(size)} bytes retained`,
        },
        html('span', { class: object?.state === 'dead' && 'growth' }, labelOf(group)),
        html('span', { class: 'muted' }, ` ${formatSize(size)}`),
      ),
      tiles &&
        html('div', { class: 'inner' }, tilesOf(place, tiles, size, (aspect * width) / height)),
    );
  });
}

/**
 * @param {Place} place
 * @param {{tiles: ObjectGroup[], retained_bytes: number, dominators: Link[]}} tree
 */
export function treemapView(place, { tiles, retained_bytes: total, dominators }) {
  const trail = dominators
    .toReversed()
    .map(({ id, class: name }) =>
      html(
        'a',
        { href: addressOf(place, { tree: 1, object: id }), title: name },
        withoutPackage(name),
      ),
    );
  return [
    html(
      'div',
      { class: 'row' },
      html(
        'nav',
        { class: 'trail spacer' },
        html('a', { href: addressOf(place, { tree: 1 }) }, 'The heap'),
        trail,
      ),
      html('strong', {}, formatSize(total)),
      place.object && linkButton('Open the object', addressOf(place, { object: place.object })),
    ),
    html('div', { class: 'treemap' }, tilesOf(place, tiles, total, ASPECT)),
    html(
      'p',
      { class: 'caption' },
      'Each area is what would be freed with that object. Blank room is its own size, and smaller things.',
    ),
  ];
}
