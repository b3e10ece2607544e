// Small pieces that several panels use.

import { urlOf } from '#cli/serve/web/api.js';
import { iconButton } from '#report/web/ui/controls.js';
import { html } from '#report/web/ui/dom.js';
import { capitalize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';

/** @import { Failure } from '#cli/serve/web/api.js' */
/** @import { Attributes } from '#report/web/ui/dom.js' */

/**
 * A cause and its remedy, in the words of the command line.
 * @param {Failure | null | undefined} failure
 */
export function failureNote(failure) {
  if (!failure) return undefined;
  return html(
    'div',
    { class: 'failure', role: 'alert' },
    icon('warning'),
    html('p', {}, html('strong', {}, `${capitalize(failure.cause)}. `), failure.remedy),
  );
}

/**
 * What the command line warns of when it reads a recording.
 * @param {(Failure & {severity: string})[]} problems
 */
export function problemNotes(problems = []) {
  return problems.filter(({ severity }) => severity !== 'note').map(failureNote);
}

/**
 * @param {string} label
 * @param {'good' | 'warning' | 'muted' | 'growth'} tone
 * @param {string} id
 */
export function pill(label, tone, id) {
  return html('span', { id, class: `pill ${tone}`, role: 'status' }, label);
}

/**
 * A link that looks like a button.
 * @param {string} label
 * @param {string} href
 * @param {Attributes} attributes
 */
export function linkButton(label, href, attributes = {}) {
  return html('a', { href, class: 'button', ...attributes }, label);
}

/** The address of a part of the Recordings tab, as main.js reads it. */
export function placeOf(/** @type {Record<string, string>} */ parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#${new URLSearchParams([['tab', 'recordings'], ...given])}`;
}

/**
 * The address of a report, in the dashboard's theme.
 * @param {string} input
 * @param {string} baseline
 */
export function reportUrl(input, baseline = '') {
  const theme = localStorage.theme ? `#theme=${localStorage.theme}` : '';
  return urlOf('report', input, { baseline }) + theme;
}

/** It closes the part that is open above the recordings. */
export function closeButton() {
  return iconButton('close', 'Close', () => (location.hash = placeOf({})));
}

/**
 * A large number under its name.
 * @param {import('#report/web/ui/dom.js').Child[] | string} name
 * @param {string} value
 */
export function tile(name, value) {
  return html('div', { class: 'tile' }, html('dt', {}, name), html('dd', {}, value));
}
