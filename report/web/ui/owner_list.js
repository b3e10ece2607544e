// Owners with their sizes or their changes, the first few in sight.

import { breakable, html } from '#report/web/ui/dom.js';
import { formatChange, formatCount, formatSize } from '#report/web/ui/format.js';
import { withoutPackage } from '#report/web/ui/marked_path.js';

/** @import { Owner } from '#report/web/model/report.js' */

/** @param {number} change */
export function changeFigure(change) {
  const tone = change > 0 ? 'growth' : change < 0 && 'shrinkage';
  return html('span', { class: tone }, formatChange(change, formatSize));
}

/**
 * Those that have a base are listed by how much they changed, either way.
 * @param {(Owner & {base_bytes?: number})[]} owners
 * @param {number} inSight
 */
export function ownerList(owners, inSight = 5) {
  const rows = owners
    .map((owner) => ({ ...owner, value: owner.retained_bytes - (owner.base_bytes ?? 0) }))
    .filter(({ value }) => value !== 0)
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const items = rows.map(({ name, value, count, base_bytes: base, retained_bytes: size }) =>
    html(
      'li',
      {
        style: `--share: ${(100 * Math.abs(value)) / Math.abs(rows[0].value)}%`,
        title:
          base === undefined
            ? `${name}: ${formatCount(size)} bytes in ${formatCount(count)}`
            : `${name}: from ${formatCount(base)} to ${formatCount(size)} bytes`,
      },
      html('span', { class: name.startsWith('[') && 'muted' }, breakable(withoutPackage(name))),
      base === undefined ? html('span', {}, formatSize(size)) : changeFigure(value),
    ),
  );
  return html(
    'div',
    { class: 'owners' },
    html('ol', {}, items.slice(0, inSight)),
    items.length === 0 && html('p', { class: 'muted' }, 'None.'),
    items.length > inSight &&
      html(
        'details',
        {},
        html('summary', {}, `${items.length - inSight} more`),
        html('ol', {}, items.slice(inSight)),
      ),
  );
}
