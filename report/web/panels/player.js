// Moving through time: stepping, playing, and pinning a base.

import {
  dumpSpanText,
  shiftedSpanText,
  spanName,
  spanText,
  timeSpanText,
} from '#report/web/model/span.js';
import { button, chip, iconButton } from '#report/web/ui/controls.js';
import { html } from '#report/web/ui/dom.js';
import { SECOND } from '#report/web/ui/format.js';
import { clamp } from '#report/web/ui/scale.js';

/** @import { Scene, Update } from '#report/web/model/scene.js' */

/** A recording plays in about this long, within the limits on one step. */
const PLAY_MS = 10_000;
const [QUICKEST_STEP_MS, SLOWEST_STEP_MS] = [60, 600];

export class Player {
  #timer = 0;
  #scene;
  #update;

  /**
   * @param {() => Scene} scene gives the current one
   * @param {Update} update
   */
  constructor(scene, update) {
    this.#scene = scene;
    this.#update = update;
  }

  get playing() {
    return this.#timer !== 0;
  }

  /** @param {number} by 1 or -1 */
  step(by) {
    const at = this.#shifted(by);
    if (at) this.#update({ at });
  }

  /**
   * Moves the start of the range, so that keys can do what a drag does.
   * @param {number} by 1 or -1
   */
  moveStart(by) {
    const {
      span: { isRange, from, to },
      heap,
    } = this.#scene();
    if (heap.kind !== 'samples')
      this.#update({ at: dumpSpanText(clamp((isRange ? from : to) + by, 1, to), to) });
    else if (from + by * SECOND < to)
      this.#update({ at: timeSpanText(Math.max(from + by * SECOND, 0), to) });
  }

  /** @param {'first' | 'last'} end */
  jump(end) {
    this.#update({ at: end === 'first' ? this.#beginning() : '' });
  }

  toggle() {
    if (this.playing) return this.#stop();
    if (!this.#shifted(1)) this.jump('first');
    const steps = this.#scene().heap.dumps.length || 1;
    const advance = () => (this.#shifted(1) ? this.step(1) : this.#stop());
    this.#timer = setInterval(advance, clamp(PLAY_MS / steps, QUICKEST_STEP_MS, SLOWEST_STEP_MS));
    this.#update({});
  }

  togglePin() {
    const { view, span, heap } = this.#scene();
    const text = spanText(span, heap);
    this.#update({ base: view.base === text ? '' : text });
  }

  controls() {
    const { baseSpan, heap } = this.#scene();
    // A button that is really disabled would drop the focus.
    const atEnd = (/** @type {number} */ by) => ({ 'aria-disabled': String(!this.#shifted(by)) });
    return [
      baseSpan
        ? chip('Base', spanName(baseSpan, heap), () => this.#update({ base: '' }), {
            'data-key': 'base',
          })
        : button(
            'Pin as base',
            () => this.togglePin(),
            { title: 'Compare what you choose next with this (B)', 'data-key': 'base' },
            'pin',
          ),
      html(
        'div',
        { class: 'transport' },
        iconButton('back', 'Previous', () => this.step(-1), atEnd(-1)),
        iconButton(
          this.playing ? 'pause' : 'play',
          this.playing ? 'Pause' : 'Play',
          () => this.toggle(),
          { class: 'square primary', 'data-key': 'play', disabled: heap.dumps.length === 1 },
        ),
        iconButton('forward', 'Next', () => this.step(1), atEnd(1)),
      ),
    ];
  }

  #stop() {
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#update({});
  }

  /** The first dump or second, or the first range as long as the current one. */
  #beginning() {
    const {
      span: { isRange, from, to },
      heap,
    } = this.#scene();
    if (heap.kind === 'samples') return timeSpanText(0, isRange ? to - from : SECOND);
    return dumpSpanText(1, isRange ? 1 + to - from : 1);
  }

  /** @param {number} by */
  #shifted(by) {
    const { span, heap, report } = this.#scene();
    return shiftedSpanText(span, heap, report.duration, by);
  }
}
