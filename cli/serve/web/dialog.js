// Asks how to profile a process. The server judges each change, with the command line's own rules.

import { ask } from '#cli/serve/web/api.js';
import { failureNote } from '#cli/serve/web/parts.js';
import {
  kindOf,
  planOf,
  settingsOf,
  spacedDumps,
  splitOptions,
  targetOf,
} from '#cli/serve/web/plan.js';
import { button, checkbox, iconButton, segmented } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { capitalize } from '#report/web/ui/format.js';

/** @import { Failure, Monitor, Process, Settings } from '#cli/serve/web/api.js' */
/** @import { Plan } from '#cli/serve/web/plan.js' */
/** @import { Child } from '#report/web/ui/dom.js' */

const TYPING_PAUSE_MS = 350;
const AS_TABLE = ' -o run.pftrace\nheaplapse flame run.db --format table';

/** @type {Record<string, Failure>} */
const DOUBTS = {
  not_profileable: {
    cause: 'this app is neither profileable nor debuggable',
    remedy: 'Add <profileable android:shell="true"/> to its manifest, and install it again.',
  },
  system: {
    cause: 'a user build of Android profiles no system process',
    remedy: 'Use a userdebug build, or an emulator without Google Play.',
  },
};

/**
 * @param {string} name
 * @param {...(Child | Child[])} content
 */
function field(name, ...content) {
  return [html('span', { class: 'muted' }, name), html('div', { class: 'row' }, ...content)];
}

/**
 * @param {string} name
 * @param {string} text
 */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: 'text/plain' }));
  html('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * Any text parses, since a line that is no option names an app.
 * @param {Settings} settings
 */
function isSettingsFile({ apps, options }) {
  return options.length > 0 || (apps.length === 1 && /^\w+([.:]\w+)+$/.test(apps[0]));
}

export class ProfileDialog {
  #process;
  #monitor;
  #plan;
  #onStart;
  #round = 0;
  #command = '';
  /** What the device would leave out or choose, one a line. */
  #notes = '';
  /** @type {Failure | undefined} to the settings as they stand */
  #objection;
  /** @type {Failure | undefined} of a start or a load; it stays until the next change */
  #failure;
  #isStarting = false;

  #title = html('h2', { id: 'profile-title' });
  #duration = this.#input('duration', 'Duration', 'until stopped');
  #interval = this.#input('interval', 'Dump interval', 'automatic');
  #spaced = html('span', { class: 'muted' });
  #intervalField = field('Dump every', this.#interval, this.#spaced);
  #others = this.#input('others', 'More options', "any of record's, such as --sampling 16KiB");
  #picker = html('input', { type: 'file', hidden: true, onchange: () => this.#load() });
  #choices = html('div', { class: 'fields' });
  #outcome = html('div', { class: 'outcome' });
  #buttons = html('div', { class: 'row' });
  #dialog = html('dialog', { id: 'profile', 'aria-labelledby': 'profile-title' });

  /**
   * @param {Process} process
   * @param {Monitor} monitor
   * @param {Plan} plan
   * @param {(plan: Plan, number: number) => void} onStart
   */
  constructor(process, monitor, plan, onStart) {
    this.#process = process;
    this.#monitor = monitor;
    this.#plan = plan;
    this.#onStart = onStart;
    this.#dialog.append(
      html(
        'div',
        { class: 'row' },
        this.#title,
        html('span', { class: 'muted clipped spacer' }, `${process.name} · pid ${process.pid}`),
        iconButton('close', 'Close', () => this.#dialog.close()),
      ),
      html(
        'div',
        { class: 'fields' },
        field('Duration', this.#duration, html('span', { class: 'muted' }, 'such as 30s or 5m')),
        this.#intervalField,
      ),
      this.#choices,
      html('div', { class: 'fields more' }, field('More options', this.#others)),
      this.#outcome,
      this.#buttons,
      this.#picker,
    );
    this.#dialog.addEventListener('close', () => this.#dialog.remove());
    document.body.append(this.#dialog);
    this.#adopt(plan);
    this.#dialog.showModal();
    this.#duration.select();
  }

  /**
   * @param {'duration' | 'interval' | 'others'} key
   * @param {string} label
   * @param {string} placeholder
   */
  #input(key, label, placeholder) {
    const parse = key === 'others' ? splitOptions : (/** @type {string} */ text) => text.trim();
    return html('input', {
      'aria-label': label,
      placeholder,
      autofocus: key === 'duration',
      spellcheck: 'false',
      oninput: (event) => this.#change({ [key]: parse(event.target.value) }, TYPING_PAUSE_MS),
      onkeydown: (event) => {
        if (event.key === 'Enter') this.#start();
      },
    });
  }

  #settings() {
    const target = targetOf(this.#process, this.#monitor);
    return settingsOf(this.#plan, target, this.#monitor.device?.has_shell ?? true);
  }

  /** @param {Plan} plan */
  #adopt(plan) {
    this.#duration.value = plan.duration;
    this.#interval.value = plan.interval;
    this.#others.value = plan.others.join(' ');
    this.#change(plan);
  }

  /**
   * @param {Partial<Plan>} changes
   * @param {number} pause in milliseconds, so that a half-typed value draws no complaint
   */
  async #change(changes, pause = 0) {
    this.#plan = { ...this.#plan, ...changes };
    this.#failure = undefined;
    this.#draw();
    const round = ++this.#round;
    await new Promise((resume) => setTimeout(resume, pause));
    if (round !== this.#round) return;
    const { value, failure } = await ask('api/settings', this.#settings());
    if (round !== this.#round) return;
    this.#command = value ? value.settings.command + (this.#plan.table ? AS_TABLE : '') : '';
    this.#objection = failure ?? value.objection;
    this.#notes = value?.notes ?? '';
    this.#draw();
  }

  async #load() {
    const file = this.#picker.files?.[0];
    if (!file) return;
    const text = await file.text();
    this.#picker.value = '';
    const { value, failure } = await ask('api/settings', file);
    if (value && isSettingsFile(value.settings))
      return this.#adopt(planOf(value.settings.options, text));
    this.#failure = {
      cause: `nothing was loaded from ${file.name}: ${failure?.cause ?? 'it has no options'}`,
      remedy: failure?.remedy ?? 'Choose a file that Save settings wrote, or one for record @FILE.',
    };
    this.#draw();
  }

  /** @param {string} name */
  async #save(name) {
    const text = this.#settings();
    const { failure } = await ask('api/settings', text);
    if (!failure) return download(name, text);
    this.#failure = { ...failure, cause: `nothing was saved: ${failure.cause}` };
    this.#draw();
  }

  async #start() {
    if (this.#isStarting) return;
    this.#isStarting = true;
    const { value, failure } = await ask('api/job', this.#settings());
    this.#isStarting = false;
    this.#failure = failure;
    if (failure) return this.#draw();
    this.#dialog.close();
    this.#onStart(this.#plan, value.job.number);
  }

  #drawChoices() {
    const plan = this.#plan;
    const box = (/** @type {string} */ label, /** @type {keyof Plan} */ key) =>
      checkbox(label, Boolean(plan[key]), (checked) => this.#change({ [key]: checked }));
    const either = (
      /** @type {string} */ name,
      /** @type {keyof Plan} */ key,
      /** @type {string[]} */ labels,
    ) =>
      segmented(
        name,
        labels.map((label) => [label, label]),
        labels[Number(plan[key])],
        (label) => this.#change({ [key]: label === labels[1] }),
      );
    const goal = plan.peak ? 'the native heap at its largest' : 'what keeps growing';
    refill(
      this.#choices,
      field(
        'Record',
        box('Native heap', 'native'),
        box('Java heap', 'java'),
        box('Java allocations', 'allocations'),
        box('CPU', 'cpu'),
      ),
      (plan.native || plan.allocations || plan.peak) &&
        field(
          'Look for',
          either('Look for', 'peak', ['Leaks', 'Peak']),
          html('span', { class: 'muted' }, goal),
        ),
      field('Show as', either('Show as', 'table', ['Flame graph', 'Table'])),
    );
  }

  #draw() {
    const name = `${this.#process.name.replace(/[^\w.-]/g, '_')}.args`;
    const spaced = spacedDumps(this.#plan);
    this.#title.textContent = kindOf(this.#plan) === 'cpu' ? 'CPU flame graph' : 'Profile memory';
    this.#spaced.textContent = `for ${spaced.join(' and ')}`;
    for (const part of this.#intervalField) part.hidden = spaced.length === 0;
    this.#drawChoices();
    refill(
      this.#outcome,
      failureNote(this.#failure ?? this.#objection ?? DOUBTS[this.#process.reason]),
      this.#notes &&
        html(
          'p',
          { class: 'warning notes' },
          this.#notes.split('\n').map((note) => `${capitalize(note)}.\n`),
        ),
      this.#command && [
        html('p', { class: 'muted' }, 'The same on the command line'),
        html(
          'pre',
          { id: 'command' },
          this.#command
            .split(/(\s)/)
            .map((word) => (/\s/.test(word) ? word : html('span', {}, word))),
        ),
      ],
    );
    refill(
      this.#buttons,
      button('Load settings', () => this.#picker.click()),
      button('Save settings', () => this.#save(name), { title: `For: heaplapse record @${name}` }),
      html('span', { class: 'spacer' }),
      button('Start recording', () => this.#start(), { class: 'primary' }),
    );
  }
}
