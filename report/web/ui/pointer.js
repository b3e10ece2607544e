// Tells hovering, clicking and dragging apart, for a mouse, a pen or a finger.

import { hideTooltip } from '#report/web/ui/tooltip.js';

/** @typedef {{x: number, y: number}} Point In pixels from the element's top left corner. */

const CLICK_SLACK = 4;

/**
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {(at: Point, event: PointerEvent) => void} handlers.hover
 * @param {(at: Point, event: PointerEvent) => void} handlers.click
 * @param {(from: Point, to: Point, event: PointerEvent) => void} [handlers.drag] at every move
 * @param {() => void} [handlers.leave]
 */
export function watchPointer(element, { hover, click, drag, leave }) {
  /** @type {Point | null} */
  let pressed = null;
  let dragging = false;

  const pointOf = (/** @type {PointerEvent} */ event) => {
    const { left, top } = element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const stopHovering = () => {
    hideTooltip();
    leave?.();
  };

  element.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    [pressed, dragging] = [pointOf(event), false];
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener('pointermove', (event) => {
    const at = pointOf(event);
    if (!pressed) return hover(at, event);
    dragging ||= Math.hypot(at.x - pressed.x, at.y - pressed.y) > CLICK_SLACK;
    if (!dragging) return;
    stopHovering();
    drag?.(pressed, at, event);
  });
  element.addEventListener('pointerup', (event) => {
    if (pressed && !dragging) click(pressed, event);
    pressed = null;
  });
  element.addEventListener('pointercancel', () => (pressed = null));
  element.addEventListener('pointerleave', stopHovering);
}
