// The keys, the dialog that lists them, and the command line that draws what the page shows.

import { processOf } from '#report/web/model/report.js';
import { isPartial } from '#report/web/model/scene.js';
import { PATTERN_FILTERS } from '#report/web/panels/filters.js';
import { iconButton } from '#report/web/ui/controls.js';
import { html } from '#report/web/ui/dom.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { Span } from '#report/web/model/span.js' */
/** @import { Player } from '#report/web/panels/player.js' */

const GUIDE = [
  ['Click, drag', 'Choose a dump or a range. With Shift, choose the base'],
  ['← → Home End', 'Step through the dumps'],
  ['[ ]', 'Move the start of the range'],
  ['Space', 'Play or pause'],
  ['B', 'Pin as the base, or unpin'],
  ['Click, ↑ ↓', 'Select a frame. Shift with ← → goes to its neighbours'],
  ['Double-click, Enter', 'Zoom to it'],
  ['Esc', 'Clear the selection, then the zoom, then the search'],
  ['/ F', 'Search; filter'],
  ['I', 'Top-down or bottom-up'],
];

/** @param {string} word */
function quote(word) {
  return /^[\w.:/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {Scene} scene */
function commandLine(scene) {
  const { report, view, heap, metric, counted, span, baseSpan } = scene;
  const thread = report.threads.find(({ utid }) => view.threads === `t${utid}`);
  const sampled = report.threads.find(({ upid }) => view.threads === `p${upid}`);
  const isSampled = heap.kind === 'samples';
  const spanWords = (/** @type {Span} */ { isRange, from, to }, prefix = '--') => {
    if (isSampled) return isRange ? [`${prefix}range`, `${from / 1e6}ms..${to / 1e6}ms`] : [];
    return isRange ? [`${prefix}range`, `${from || ''}..${to}`] : [`${prefix}dump`, `${to}`];
  };
  const source = isSampled
    ? [
        '--metric',
        heap.name,
        ...(thread ? ['--thread', `${thread.tid}`] : []),
        ...(sampled ? ['--process', `${processOf(report, sampled.upid).pid}`] : []),
      ]
    : ['--process', `${processOf(report, heap.upid).pid}`, '--heap', heap.name, '--metric', metric];
  return [
    'heaplapse',
    baseSpan ? 'diff' : 'flame',
    report.input,
    ...source,
    counted && '--count',
    ...spanWords(span),
    ...(baseSpan ? spanWords(baseSpan, '--base-') : []),
    ...PATTERN_FILTERS.flatMap(({ key }) =>
      view[key].map((pattern) => `--${key.replace('_', '-')}=${pattern}`),
    ),
    view.group && `--group=${view.group}`,
    view.inverted && '--inverted',
    view.raw && '--raw',
    isPartial(scene) && '--partial',
  ]
    .flatMap((word) => (word ? quote(word) : []))
    .join(' ');
}

/** @param {Scene} scene */
export function showHelp(scene) {
  const dialog = html(
    'dialog',
    { onclose: () => dialog.remove() },
    html(
      'div',
      { class: 'row' },
      html('h2', { class: 'spacer' }, 'Getting around'),
      iconButton('close', 'Close', () => dialog.close()),
    ),
    html(
      'dl',
      { class: 'guide' },
      GUIDE.flatMap(([keys, effect]) => [
        html('dt', {}, html('kbd', {}, keys)),
        html('dd', {}, effect),
      ]),
    ),
    html('h2', {}, 'This graph on the command line'),
    html('pre', { id: 'command' }, commandLine(scene)),
    (scene.view.behaviour || scene.finding) &&
      html('p', { class: 'muted' }, 'The command line has no filter by behaviour or by suspect.'),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {() => Scene} scene gives the current one
 * @param {Player} player
 * @param {Update} update
 */
export function watchKeys(scene, player, update) {
  const clearOneChoice = () => {
    const { box, frame, zoom } = scene().view;
    update(box || frame ? { box: '', frame: '' } : zoom ? { zoom: '' } : { search: '' });
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => player.step(-1),
    ArrowRight: () => player.step(1),
    Home: () => player.jump('first'),
    End: () => player.jump('last'),
    '[': () => player.moveStart(-1),
    ']': () => player.moveStart(1),
    ' ': () => player.toggle(),
    b: () => player.togglePin(),
    Escape: clearOneChoice,
    '/': () => document.getElementById('search')?.focus(),
    f: () => document.getElementById('filter')?.click(),
    i: () => update({ inverted: !scene().view.inverted, zoom: '', box: '' }),
    '?': () => showHelp(scene()),
  };
  // Space presses a control that was reached with the keys, and not one that was last clicked.
  let wasClicked = false;
  addEventListener('pointerdown', () => (wasClicked = true));
  addEventListener('keydown', (event) => {
    wasClicked &&= event.key !== 'Tab';
    const { key, target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const pressable = key === ' ' && !wasClicked ? ', button, summary, input' : '';
    const owner =
      target instanceof HTMLElement &&
      target.closest(`input:not([type=checkbox]), select, dialog${pressable}`);
    if (owner instanceof HTMLInputElement && key === 'Escape') owner.blur();
    const action = !owner && actions[key.length === 1 ? key.toLowerCase() : key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
