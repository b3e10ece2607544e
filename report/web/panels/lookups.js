// What several panels ask of a scene.

/** @import { Scene } from '#report/web/model/scene.js' */

/**
 * The name of a node's frame, as the view shows it.
 * @param {Scene} scene
 * @param {number} node
 */
export function labelOf({ tree }, node) {
  return tree.plan.labels[tree.label[node]];
}

/**
 * The point of a curve that the view is at, or -1.
 * @param {Scene} scene
 */
export function currentStep({ heap, span }) {
  return heap.kind === 'samples' ? -1 : span.to - 1;
}
