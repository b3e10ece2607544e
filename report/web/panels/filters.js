// The filters: a form that folds away, and a chip for each one in force.

import { NO_FILTERS } from '#report/web/model/view.js';
import { BEHAVIOUR_TITLES } from '#report/web/panels/tabs/behaviours.js';
import { button, checkbox, chip, segmented } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */
/** @import { View } from '#report/web/model/view.js' */

export const PATTERN_FILTERS = /** @type {const} */ ([
  { key: 'focus', title: 'Focus', hint: 'Keep only stacks with a frame that matches' },
  { key: 'ignore', title: 'Ignore', hint: 'Drop stacks with a frame that matches' },
  { key: 'hide', title: 'Hide', hint: 'Take matching frames out, and keep their stacks' },
  { key: 'show_from', title: 'Show from', hint: 'Start each stack at its outermost match' },
]);

/**
 * The changes that add a pattern to one of the filters.
 * @param {View} view
 * @param {typeof PATTERN_FILTERS[number]['key']} key
 * @param {string} pattern
 * @returns {Partial<View>}
 */
export function addPattern(view, key, pattern) {
  return { [key]: [...new Set([...view[key], pattern])], zoom: '', box: '', page: '1' };
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
function chips({ view, finding }, update) {
  const all = [
    ...(finding ? [chip('Suspect', finding.name, () => update({ suspect: '' }))] : []),
    ...PATTERN_FILTERS.flatMap(({ key, title }) =>
      view[key].map((pattern) =>
        chip(title, pattern, () => update({ [key]: view[key].filter((each) => each !== pattern) })),
      ),
    ),
    ...(view.group
      ? [chip('Group by', view.group, () => update({ group: '', zoom: '', box: '' }))]
      : []),
    ...(view.behaviour
      ? [
          chip('Behaviour', BEHAVIOUR_TITLES[view.behaviour] ?? view.behaviour, () =>
            update({ behaviour: '' }),
          ),
        ]
      : []),
  ];
  return all.length > 1
    ? [...all, button('Clear all', () => update(NO_FILTERS), { class: 'plain muted' })]
    : all;
}

/**
 * @param {View} view
 * @param {Update} update
 */
function options(view, update) {
  return [
    html('span', { class: 'muted' }, 'Group by'),
    segmented(
      'Group by',
      [
        ['', 'Function'],
        ['package', 'Package'],
        ['library', 'Library'],
      ],
      view.group,
      (group) => update({ group, zoom: '', box: '' }),
    ),
    html('span', { class: 'spacer' }),
    checkbox('Full names and profiler frames', view.raw, (raw) => update({ raw })),
    checkbox('Root at the bottom', view.upward, (upward) => update({ upward })),
    checkbox('One scale for all dumps', view.fixed_scale, (fixed) =>
      update({ fixed_scale: fixed }),
    ),
  ];
}

/** @param {Update} update */
export function filterBar(update) {
  /** @type {View} */
  let view;
  const fields = PATTERN_FILTERS.map(({ key, title, hint }) => {
    const input = html('input', {
      placeholder: `${title}…`,
      title: hint,
      'aria-label': title,
      spellcheck: 'false',
    });
    input.addEventListener('keydown', ({ key: pressed }) => {
      if (pressed === 'Escape') input.value = '';
    });
    input.addEventListener('change', () => {
      if (input.value) update(addPattern(view, key, input.value));
      input.value = '';
    });
    return input;
  });
  const settings = html('div', { class: 'row' });
  const form = html(
    'div',
    { class: 'filter-form', hidden: true },
    html('div', { class: 'patterns' }, fields),
    settings,
  );
  const inForce = html('div', { class: 'row chips' });

  const fold = () => {
    form.hidden = !form.hidden;
    if (!form.hidden) fields[0].focus();
    update({});
  };
  return {
    element: html('div', {}, form, inForce),
    toggle: () =>
      button('Filter', fold, { id: 'filter', 'aria-expanded': String(!form.hidden) }, 'filter'),
    /** @param {Scene} scene */
    render(scene) {
      ({ view } = scene);
      refill(settings, options(view, update));
      refill(inForce, chips(scene, update));
    },
  };
}
