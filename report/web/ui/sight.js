// Drawing that can wait, because nobody sees it.

/** Changes that have stopped for this long have paused. */
export const PAUSE_MS = 200;

/**
 * Wraps `draw` so that, while the element is out of sight, a call that may wait does so until the
 * element comes into sight or the calls pause. Meanwhile the element is `aria-busy`.
 * @param {Element} element
 * @param {() => void} draw
 * @returns {(mayWait: boolean) => void}
 */
export function whenInSight(element, draw) {
  let isInSight = true;
  let timer = 0;
  const now = () => {
    clearTimeout(timer);
    element.removeAttribute('aria-busy');
    draw();
  };
  new IntersectionObserver((entries) => {
    isInSight = entries[entries.length - 1].isIntersecting;
    if (isInSight && element.hasAttribute('aria-busy')) now();
  }).observe(element);

  return (mayWait) => {
    if (isInSight || !mayWait) return now();
    element.setAttribute('aria-busy', 'true');
    clearTimeout(timer);
    timer = setTimeout(now, PAUSE_MS);
  };
}
