// The view of one recording that an address asks for.

import { hotSpotsPanel } from '#cli/serve/web/hot_spots.js';
import { objectsPanel } from '#cli/serve/web/objects/panel.js';
import { sqlPanel } from '#cli/serve/web/sql.js';

/** @param {URLSearchParams} place */
export function detailOf(place) {
  const get = (/** @type {string} */ key) => place.get(key) ?? '';
  const [process, heap, metric, partial] = ['process', 'heap', 'metric', 'partial'].map(get);
  return [
    get('table') && hotSpotsPanel(get('table'), { process, heap, metric, partial }),
    get('sql') && sqlPanel(get('sql')),
    get('objects') && objectsPanel(Object.fromEntries(place)),
  ];
}
