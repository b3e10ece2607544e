// A scene, as the viewer takes it.

import { markPath } from '#report/web/model/branches.js';
import { remember } from '#report/web/model/remember.js';
import { parsePath, pathText } from '#report/web/model/scene.js';
import { spanName } from '#report/web/model/span.js';
import { curvesOf } from '#report/web/model/sums.js';
import { largestOf } from '#report/web/ui/scale.js';

/** @import { Scene } from '#report/web/model/scene.js' */
/** @import { Branch, Graph } from '#report/web/viewer/graph.js' */

/** The most that the box at the end of a path ever weighs. */
const peakOf = remember(
  (
    /** @type {Scene['source']} */ source,
    /** @type {string} */ path,
    /** @type {boolean} */ inverted,
  ) => {
    const marks = path
      ? markPath(source.tree, parsePath(source.tree, path), inverted)
      : new Int32Array(source.tree.parent.length).fill(1);
    return largestOf(curvesOf(source, marks, 1)[0]);
  },
);

/**
 * @param {Scene} scene
 * @returns {Graph}
 */
export function graphOf(scene) {
  const { report, branches, tree, view, source, span, baseSpan, search, selection } = scene;
  const { frames, labels, grouped, origin, color } = tree.plan;
  const zoomed = branches.follow(parsePath(tree, view.zoom));
  const isFixed = view.fixed_scale && source.steps.running && !span.isRange;
  const peak = isFixed ? peakOf(source, pathText(tree, zoomed), view.inverted) : 0;
  const reached = selection?.path && branches.follow(selection.path);
  const selected = reached?.depth === selection?.path?.length ? reached : undefined;
  const isMatch = (/** @type {Branch} */ { node }) => !!search?.hits[tree.label[node]];
  return {
    root: branches.root,
    zoomed,
    selected,
    fullWeight: Math.max(zoomed.width, peak),
    upward: view.upward,
    format: scene.format,
    baseName: baseSpan ? spanName(baseSpan, scene.heap) : '',
    layout: [view.zoom, tree, view.inverted],
    search: view.search,
    childrenOf: (branch) => branches.childrenOf(branch),
    colorOf(branch) {
      const label = tree.label[branch.node];
      const isMixed = origin[label] === 'mixed';
      return isMixed ? frames[tree.frame[branches.nodeOf(branch)]].color : color[label];
    },
    labelsOf({ node }) {
      const [label, frame] = [labels[tree.label[node]] ?? 'all', frames[tree.frame[node]]];
      return frame && !grouped ? [label, frame.short_name, ...frame.abbreviations] : [label];
    },
    describe(branch) {
      const node = branches.nodeOf(branch);
      const frame = grouped ? undefined : frames[tree.frame[node]];
      return {
        name: frame?.name ?? labels[tree.label[node]] ?? 'all',
        place: [report.sites[tree.site[node]]?.title, frame?.library].filter(Boolean).join(' · '),
      };
    },
    isMatch,
    holdsMatch: isMatch,
    isSelected: (branch) =>
      selection?.path ? branch === selected : tree.label[branch.node] === selection?.label,
  };
}
