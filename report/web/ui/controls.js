// Cards, buttons and choices. They keep no state: make them anew, and put them in with refill().

import { html } from '#report/web/ui/dom.js';
import { icon } from '#report/web/ui/icons.js';

/** @import { Attributes, Child } from '#report/web/ui/dom.js' */
/** @import { IconName } from '#report/web/ui/icons.js' */
/** @typedef {[value: string, label: string, hint?: string]} Choice */

/**
 * A titled section. `tools` is the room beside the title.
 * @param {string} id
 * @param {string} title
 * @param {...Child} content
 */
export function card(id, title, ...content) {
  const heading = html('h2', { id: `${id}-title` }, title);
  const tools = html('div', { class: 'tools' });
  const element = html(
    'section',
    { id, class: 'card', 'aria-labelledby': heading.id },
    html('header', {}, heading, tools),
    content,
  );
  return { element, heading, tools };
}

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {Attributes} attributes
 * @param {IconName} [iconName]
 */
export function button(label, onclick, attributes = {}, iconName) {
  return html(
    'button',
    { type: 'button', 'data-key': label, onclick, ...attributes },
    iconName && icon(iconName),
    label,
  );
}

/**
 * @param {IconName} iconName
 * @param {string} label
 * @param {() => void} onclick
 * @param {Attributes} attributes
 */
export function iconButton(iconName, label, onclick, attributes = {}) {
  const named = { class: 'square', title: label, 'aria-label': label, 'data-key': label };
  return button('', onclick, { ...named, ...attributes }, iconName);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} change
 */
export function checkbox(label, checked, change) {
  const onchange = () => change(!checked);
  return html(
    'label',
    { class: 'checkbox' },
    html('input', { type: 'checkbox', 'data-key': label, checked, onchange }),
    label,
  );
}

/**
 * A few choices side by side. With fewer than two there is nothing to choose, and no control.
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segmented(name, choices, chosen, choose) {
  return (
    choices.length > 1 &&
    html(
      'div',
      { class: 'segmented', role: 'group', 'aria-label': name },
      choices.map(([value, label, title]) =>
        button(label, () => choose(value), { 'aria-pressed': String(value === chosen), title }),
      ),
    )
  );
}

/**
 * The same for many choices.
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(name, choices, chosen, choose) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  return (
    choices.length > 1 &&
    html(
      'select',
      { 'aria-label': name, 'data-key': name, onchange },
      choices.map(([value, label]) => html('option', { value, selected: value === chosen }, label)),
    )
  );
}

/**
 * A setting in force, with a button that lifts it.
 * @param {string} name
 * @param {string} value
 * @param {() => void} remove
 * @param {Attributes} attributes of the button
 */
export function chip(name, value, remove, attributes = {}) {
  return html(
    'span',
    { class: 'chip', title: value },
    html('span', { class: 'muted' }, name),
    html('span', { class: 'clipped' }, value),
    iconButton('close', `Remove ${name} ${value}`, remove, attributes),
  );
}

/** @param {string} color any CSS colour */
export function swatch(color) {
  return html('span', { class: 'swatch', style: `background: ${color}` });
}

/** @param {[color: string, label: string][]} entries */
export function legend(entries) {
  return html(
    'div',
    { class: 'legend' },
    entries.map(([color, label]) =>
      html('span', {}, swatch(color), html('span', { class: 'clipped' }, label)),
    ),
  );
}

/**
 * A bar filled to a share from 0 to 1.
 * @param {number} share
 */
export function meter(share) {
  return html('span', { class: 'meter' }, html('span', { style: `width: ${100 * share}%` }));
}
