// A path from a root, with each step marked as alive, dead or unknown.

import { breakable, html } from '#report/web/ui/dom.js';

/** @import { MarkedPath } from '#report/web/model/report.js' */

/**
 * "Bus.listeners" for "com.example.Bus.listeners", and "class Bus" for the statics of that class.
 * @param {string} name
 */
export function withoutPackage(name) {
  return name
    .replace(/^java\.lang\.Class<(.*)>$/, 'class $1')
    .replace(/(?<=^| )(?:[a-z_]\w*\.)+(?=[A-Z])/, '');
}

/** @param {MarkedPath['steps']} steps */
export function markedPath(steps) {
  return html(
    'ol',
    { class: 'marked-path' },
    steps.map(({ field, class: name, state, suspect }, i) =>
      html(
        'li',
        { class: suspect && 'suspect', title: [field, name].filter(Boolean).join(' → ') },
        html('span', { class: `state ${state}` }, state),
        html(
          'span',
          {},
          i > 0 &&
            name !== '...' &&
            html('code', {}, breakable(withoutPackage(field ?? 'element'))),
          i > 0 && name !== '...' && ' → ',
          breakable(withoutPackage(name)),
        ),
      ),
    ),
  );
}
