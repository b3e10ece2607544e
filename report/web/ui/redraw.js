// When the page is drawn. Changes wait for the next frame, so that many cost one drawing. But the
// first key since a frame is answered at once, in time that would be spent waiting for the next.
// Until a change is drawn, the body is `aria-busy`.

export class Redraw {
  #draw;
  #frame = 0;
  #hasAnsweredKey = false;

  /**
   * Make it after the window's other listeners for keys, since it must hear a key last.
   * @param {() => void} draw
   */
  constructor(draw) {
    this.#draw = draw;
    addEventListener('keydown', () => {
      if (!this.#frame || this.#hasAnsweredKey) return;
      this.#hasAnsweredKey = true;
      this.now();
    });
  }

  request() {
    document.body.setAttribute('aria-busy', 'true');
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#hasAnsweredKey = false;
      if (document.body.getAttribute('aria-busy') === 'true') this.now();
    });
  }

  now() {
    this.#draw();
    document.body.setAttribute('aria-busy', 'false');
  }
}
