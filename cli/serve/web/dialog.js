// Asks how to profile a process. The server judges each change, with the command line's own rules.

import { ask } from '#cli/serve/web/api.js';
import { failureNote } from '#cli/serve/web/parts.js';
import { planOf, repeatsDumps, settingsOf, targetOf } from '#cli/serve/web/plan.js';
import { button, checkbox, chip, iconButton, segmented } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';

/** @import { Failure, Monitor, Process } from '#cli/serve/web/api.js' */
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

export class ProfileDialog {
  #process;
  #monitor;
  #plan;
  #onStart;
  #round = 0;
  #command = '';
  /** @type {Failure | undefined} to the settings as they stand */
  #objection;
  /** @type {Failure | undefined} of a start or a load; it stays until the next change */
  #failure;
  #isStarting = false;

  #duration = this.#timeInput('duration', 'Duration', 'until stopped');
  #interval = this.#timeInput('interval', 'Dump interval', '10s');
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
    const title = plan.native || plan.java || !plan.cpu ? 'Profile memory' : 'CPU flame graph';
    this.#dialog.append(
      html(
        'div',
        { class: 'row' },
        html('h2', { id: 'profile-title' }, title),
        html('span', { class: 'muted clipped spacer' }, `${process.name} · pid ${process.pid}`),
        iconButton('close', 'Close', () => this.#dialog.close()),
      ),
      html(
        'div',
        { class: 'fields' },
        field('Duration', this.#duration, html('span', { class: 'muted' }, 'such as 30s or 5m')),
        field('Dump every', this.#interval),
      ),
      this.#choices,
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
   * @param {'duration' | 'interval'} key
   * @param {string} label
   * @param {string} placeholder
   */
  #timeInput(key, label, placeholder) {
    return html('input', {
      'aria-label': label,
      placeholder,
      autofocus: key === 'duration',
      spellcheck: 'false',
      oninput: (event) => this.#change({ [key]: event.target.value.trim() }, TYPING_PAUSE_MS),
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
    this.#draw();
  }

  async #load() {
    const text = await this.#picker.files?.[0]?.text();
    this.#picker.value = '';
    if (text === undefined) return;
    const { value, failure } = await ask('api/settings', text);
    this.#failure = failure;
    if (value) this.#adopt(planOf(value.settings.options, text));
    else this.#draw();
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
    const drop = (/** @type {string} */ word) =>
      this.#change({ others: plan.others.filter((other) => other !== word) });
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
      plan.others.length > 0 &&
        field(
          'Also',
          plan.others.map((word) => chip('', word, () => drop(word))),
        ),
    );
  }

  #draw() {
    const name = `${this.#process.name.replace(/[^\w.-]/g, '_')}.args`;
    this.#interval.disabled = !repeatsDumps(this.#plan);
    this.#drawChoices();
    refill(
      this.#outcome,
      failureNote(this.#failure ?? this.#objection ?? DOUBTS[this.#process.reason]),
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
      button('Save settings', () => download(name, this.#settings()), {
        title: `For: heaplapse record @${name}`,
      }),
      html('span', { class: 'spacer' }),
      button('Start recording', () => this.#start(), { class: 'primary' }),
    );
  }
}
