// The page's one tooltip, which follows the pointer.

import { fill, html } from '#report/web/ui/dom.js';

/** @import { Child } from '#report/web/ui/dom.js' */

const OFFSET = 14;
const element = html('div', { class: 'tooltip', role: 'tooltip', hidden: true });

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {...(Child | Child[])} content
 */
export function showTooltip({ clientX, clientY }, ...content) {
  if (!element.isConnected) document.body.append(element);
  fill(element, ...content);
  element.hidden = false;
  const place = (
    /** @type {number} */ at,
    /** @type {number} */ size,
    /** @type {number} */ room,
  ) => Math.max(4, at + OFFSET + size < room ? at + OFFSET : at - OFFSET - size);
  const left = place(clientX, element.offsetWidth, document.documentElement.clientWidth);
  const top = place(clientY, element.offsetHeight, document.documentElement.clientHeight);
  element.style.transform = `translate(${left}px, ${top}px)`;
}

export function hideTooltip() {
  element.hidden = true;
}

/**
 * Names with their values, in two columns.
 * @param {([Child | Child[], Child] | false | null | undefined)[]} rows
 */
export function figures(rows) {
  return html(
    'dl',
    { class: 'figures' },
    rows.flatMap((row) => (row ? [html('dt', {}, row[0]), html('dd', {}, row[1])] : [])),
  );
}

addEventListener('scroll', hideTooltip, { capture: true, passive: true });
