// What the viewer is given to draw.

/** @import { Group } from '#report/web/model/callers.js' */
/** @import { Format } from '#report/web/ui/format.js' */

/**
 * @typedef {object} Branch What a box stands for. The viewer leaves the last three to its owner.
 * @property {Branch | null} parent
 * @property {number} depth
 * @property {number} now
 * @property {number} base
 * @property {number} width as a weight
 * @property {number} node the tree's; bottom-up, any of those that it stands for
 * @property {Branch[]} [children] once it has been opened
 * @property {Group} [group] its stacks, if bottom-up
 *
 * @typedef {object} Graph All that the viewer knows. It keeps only the scroll for itself.
 * @property {Branch} root
 * @property {Branch} zoomed
 * @property {Branch | undefined} selected where the keys move from
 * @property {number} fullWeight what would fill the width
 * @property {boolean} upward whether the root is at the bottom
 * @property {Format} format
 * @property {string} baseName empty unless it is a diff
 * @property {unknown[]} layout the scroll is kept for as long as these stay the same
 * @property {string} search
 * @property {(branch: Branch) => Branch[]} childrenOf from left to right
 * @property {(branch: Branch) => string | undefined} colorOf
 * @property {(branch: Branch) => string[]} labelsOf ever shorter
 * @property {(branch: Branch) => {name: string, place?: string}} describe
 * @property {(branch: Branch) => boolean} isMatch
 * @property {(branch: Branch) => boolean} holdsMatch for one that is too narrow to open
 * @property {(branch: Branch) => boolean} isSelected
 */

/**
 * The branches from the one under the root down to this one.
 * @param {Branch} branch
 */
export function lineOf(branch) {
  const line = [];
  for (; branch.parent; branch = branch.parent) line.push(branch);
  return line.reverse();
}
