// A graph whose weights were fixed when it was written: an SVG's, or that of two builds.

import { frameMatches, searchMatcher } from '#report/web/model/pattern.js';
import { formatOf } from '#report/web/ui/format.js';

/** @import { Frame } from '#report/web/model/report.js' */
/** @import { Branch, Graph } from '#report/web/viewer/graph.js' */

/**
 * What report/graph/fixed.c writes. A box is its frame, depth, total, base and width, and boxes are
 * in depth-first order. Frame 0 is the root's, and -N stands for N that were too small to keep.
 * @typedef {{boxes: number[][], frames: [frame?: Frame, site?: string][], settings: {style: string,
 *   unit: string, isDiff: boolean, upward: boolean, raw: boolean, scale: number}}} FixedData
 */

export class FixedGraph {
  #data;
  #branches;

  /** @param {FixedData} data */
  constructor(data) {
    /** @type {Branch[]} */
    const open = [];
    this.#data = data;
    this.#branches = data.boxes.map(([node, depth, now, base = 0, width = now]) => {
      open[depth] = {
        parent: open[depth - 1] ?? null,
        depth,
        node,
        now,
        base,
        width,
        children: [],
      };
      open[depth - 1]?.children?.push(open[depth]);
      return open[depth];
    });
    this.root = this.#branches[0];
  }

  /** @param {Branch} branch */
  labelsOf({ node }) {
    const [frame] = this.#data.frames[node] ?? [];
    if (!frame) return [node ? `${-node} smaller` : 'all'];
    const label = this.#data.settings.raw ? frame.name : frame.short_name;
    return [label, frame.short_name, ...frame.abbreviations];
  }

  /** @param {Branch} branch */
  #describe(branch) {
    const [frame, site] = this.#data.frames[branch.node] ?? [
      undefined,
      'Too small to keep in this file',
    ];
    const place = [site, frame?.library].filter(Boolean).join(' · ');
    return { name: frame?.name ?? this.labelsOf(branch)[0], place };
  }

  /**
   * A stack counts once, at its outermost match.
   * @param {string} text
   */
  search(text) {
    const test = searchMatcher(text);
    const branches = text ? this.#branches : [];
    const hits = text ? this.#data.frames.map(([frame]) => frame && frameMatches(frame, test)) : [];
    const isMatch = (/** @type {Branch} */ branch) => hits[branch.node] === true;
    const [counted, holders] = [new Set(), new Set()];
    let [now, base, isExact] = [0, 0, true];
    for (const branch of branches) {
      if (counted.has(branch.parent) || isMatch(branch)) counted.add(branch);
      if (counted.has(branch.parent)) continue;
      if (isMatch(branch)) [now, base] = [now + branch.now, base + branch.base];
      isExact &&= branch.node >= 0;
    }
    for (const branch of branches.toReversed())
      if (isMatch(branch) || holders.has(branch)) holders.add(branch).add(branch.parent);
    return { text, isMatch, holders, now, base, isExact };
  }

  /**
   * @param {Branch} zoomed
   * @param {Branch | undefined} selected
   * @param {ReturnType<FixedGraph['search']>} found
   * @returns {Graph}
   */
  view(zoomed, selected, found = this.search('')) {
    const { frames, settings } = this.#data;
    return {
      root: this.root,
      zoomed,
      selected,
      fullWeight: zoomed === this.root ? settings.scale : zoomed.width,
      upward: settings.upward,
      format: formatOf(settings.unit),
      baseName: settings.isDiff ? 'the base' : '',
      layout: [zoomed],
      search: found.text,
      childrenOf: (branch) => branch.children ?? [],
      colorOf: (branch) => frames[branch.node]?.[0]?.color,
      labelsOf: (branch) => this.labelsOf(branch),
      describe: (branch) => this.#describe(branch),
      isMatch: found.isMatch,
      holdsMatch: (branch) => found.holders.has(branch),
      isSelected: (branch) => branch === selected,
    };
  }
}
