// What `serve FILE` shows: one recording, with no device. The URL's fragment says which part.

import { detailOf } from '#cli/serve/web/detail.js';
import { linkButton, placeOf, reportUrl } from '#cli/serve/web/parts.js';
import { ask, urlOf } from '#cli/serve/web/api.js';
import { fill, html } from '#report/web/ui/dom.js';
import { logo } from '#report/web/ui/icons.js';
import { applyTheme, watchSystemTheme } from '#report/web/ui/theme.js';

/** @import { Info } from '#cli/serve/web/api.js' */

const name = document.body.dataset.file ?? '';
/** @type {{value?: Info}} */
const { value: info } = await ask(urlOf('api/info', name));
const hasObjects = info?.processes.some(({ heaps }) => heaps.some(({ heap }) => heap === 'java'));
const detail = html('div', { id: 'detail', class: 'alone' });

function navigate() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (!['objects', 'table', 'sql'].some((part) => place.has(part)))
    place.set(hasObjects ? 'objects' : 'table', name);
  fill(detail, detailOf(place));
}

fill(
  document.body,
  html(
    'header',
    { id: 'top' },
    logo(),
    html('div', { class: 'titles' }, html('h1', { class: 'clipped' }, name)),
    html(
      'div',
      { class: 'row' },
      linkButton('Report', reportUrl(name)),
      hasObjects && linkButton('Objects', placeOf({ objects: name })),
      linkButton('Table', placeOf({ table: name })),
      linkButton('SQL', placeOf({ sql: name })),
    ),
  ),
  detail,
);
document.title = `${name} – heaplapse`;
addEventListener('hashchange', navigate);
watchSystemTheme(() => applyTheme(localStorage.theme));
applyTheme(localStorage.theme);
navigate();
