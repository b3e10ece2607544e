// Who owns the Java heap, and what a process held when it ran out of memory.

import { processTitle } from '#report/web/model/report.js';
import { card } from '#report/web/ui/controls.js';
import { breakable, html } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';
import { ownerList } from '#report/web/ui/owner_list.js';

/** @import { Report, Shortage } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */

const FRAMES_IN_SIGHT = 6;

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function ownersPanel({ owners }) {
  const { element, tools } = card('owners', 'Largest owners', owners && ownerList(owners.rows));
  if (owners) {
    const text = `of ${formatSize(owners.size)} in Java dump ${owners.dump}`;
    tools.append(html('span', { class: 'muted' }, text));
  }
  element.hidden = !owners;
  return { element, render() {} };
}

/** @param {Shortage} shortage */
function requestOf({ requested_bytes: asked, free_bytes: free, bytes_until_limit: room, message }) {
  if (asked === null) return message;
  const left = [
    free !== null && `${formatSize(free)} free`,
    room !== null && `${formatSize(room)} left until the limit`,
  ].filter(Boolean);
  return `It asked for ${formatSize(asked)}${left.length ? `, with ${left.join(' and ')}` : ''}.`;
}

/** @param {Shortage} shortage */
function shortageItem(shortage) {
  const { process: name, pid, reason, stack, owners, grown } = shortage;
  const part = (/** @type {string} */ title, /** @type {Node} */ content) =>
    html('div', {}, html('h3', {}, title), content);
  const frames = stack.slice(0, FRAMES_IN_SIGHT).map((frame) => html('li', {}, breakable(frame)));
  const event = reason === 'low_memory' ? 'was killed for low memory' : 'threw an OutOfMemoryError';
  return [
    html(
      'p',
      {},
      html('strong', { class: 'growth' }, `${processTitle({ name, pid })} ${event}. `),
      requestOf(shortage),
    ),
    html(
      'div',
      { class: 'parts' },
      stack.length > 0 &&
        part('Where', html('ol', { class: 'stack', title: stack.join('\n') }, frames)),
      owners.length > 0 && part('Largest owners then', ownerList(owners)),
      grown.length > 0 && part('Grew before', ownerList(grown)),
    ),
  ];
}

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function shortagesPanel({ shortages }) {
  const [first, ...rest] = shortages.map(shortageItem);
  const { element } = card(
    'shortages',
    'Out of memory',
    ...(first ?? []),
    rest.length > 0 && html('details', {}, html('summary', {}, `${rest.length} more`), rest.flat()),
  );
  element.hidden = !first;
  return { element, render() {} };
}
