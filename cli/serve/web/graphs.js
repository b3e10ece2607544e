// What `flame` and `diff` write: one recording's hot spots, or what changed between two.

import { askText, urlOf } from '#cli/serve/web/api.js';
import { failureNote, linkButton } from '#cli/serve/web/parts.js';
import { placeOf } from '#cli/serve/web/recordings.js';
import { card, segmented } from '#report/web/ui/controls.js';
import { fill, html, refill } from '#report/web/ui/dom.js';

/** @type {import('#report/web/ui/controls.js').Choice[]} */
const SOURCES = [
  ['', 'Default', 'The native heap if there is one, or else what was recorded'],
  ['java', 'Java heap'],
  ['samples', 'CPU'],
];

/**
 * @param {string} input
 * @param {string} base or empty
 * @param {string} source one of SOURCES
 */
export function graphsPanel(input, base, source) {
  const body = html('div', { class: 'column' }, html('p', { class: 'empty' }, 'Reading…'));
  const { element, tools } = card('graphs', base ? 'What changed' : 'Hot spots', body);
  const choice = source === 'samples' ? { metric: source, heap: '' } : { metric: '', heap: source };
  const url = (/** @type {string} */ format) =>
    urlOf(base ? 'diff' : 'flame', input, { ...choice, base, format });
  refill(
    tools,
    html('span', { class: 'muted clipped spacer' }, base ? `from ${base} to ${input}` : input),
    segmented('What to show', SOURCES, source, (chosen) => {
      location.hash = placeOf({ table: input, base, source: chosen });
    }),
    base
      ? linkButton('Swap', placeOf({ table: base, base: input, source }))
      : linkButton('Report', urlOf('report', input)),
  );
  askText(url('table')).then(({ text, failure }) =>
    fill(
      body,
      failureNote(failure),
      text &&
        base &&
        html('iframe', { src: url('svg'), title: 'The difference, as a flame graph' }),
      text && html('pre', {}, text),
    ),
  );
  return element;
}
