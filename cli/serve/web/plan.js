// The dialog's choices, to and from the lines of a settings file.

/** @import { Monitor, Process } from '#cli/serve/web/api.js' */

/** `others` are options from a file for which the dialog has no control. */
export const MEMORY_PLAN = {
  duration: '1m',
  interval: '5s',
  peak: false,
  native: true,
  java: true,
  allocations: false,
  cpu: false,
  table: false,
  others: /** @type {string[]} */ ([]),
};

/** @typedef {typeof MEMORY_PLAN} Plan */

/** @type {Plan} */
export const CPU_PLAN = { ...MEMORY_PLAN, duration: '10s', native: false, java: false, cpu: true };

/** `record` has no option for how a result is shown, so the file keeps that in a comment. */
const TABLE_COMMENT = '# view: table';

/**
 * A name outlasts a restart, so it is used wherever it means this process alone.
 * @param {Process} process
 * @param {Monitor} monitor
 */
export function targetOf({ name, pid }, { processes }) {
  const isPlain = /^\w[\w.:-]*$/.test(name);
  const isUnique = processes.every((other) => other.name !== name || other.pid === pid);
  return isPlain && isUnique ? name : `--pid=${pid}`;
}

/** @param {Plan} plan */
export function repeatsDumps({ peak, native, java, allocations }) {
  return java || (!peak && (native || allocations));
}

/**
 * @param {Plan} plan
 * @param {string} target
 * @param {boolean} hasShell without one, Java dumps have to be asked for
 */
export function settingsOf(plan, target, hasShell) {
  const intervalOption = plan.peak ? '--java-interval' : '--dump-interval';
  const lines = [
    target,
    plan.duration && `--duration=${plan.duration}`,
    plan.interval && repeatsDumps(plan) && `${intervalOption}=${plan.interval}`,
    plan.peak && '--peak',
    !plan.native && '--no-native',
    plan.java ? !hasShell && '--java' : '--no-java',
    plan.allocations && '--java-allocations',
    plan.cpu && '--cpu',
    ...plan.others,
    plan.table && TABLE_COMMENT,
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}

/**
 * The process stays the one that was clicked, so the file's targets are dropped.
 * @param {string[]} options as the server spells them
 * @param {string} text of the file
 * @returns {Plan}
 */
export function planOf(options, text) {
  let others = options.filter((word) => !/^--((pid|package)=|(java|all-processes)$)/.test(word));
  const take = (/** @type {string} */ name) => {
    const word = others.find((other) => other.split('=')[0] === name);
    others = others.filter((other) => other !== word);
    return word?.slice(name.length + 1);
  };
  const has = (/** @type {string} */ name) => take(name) !== undefined;
  const peak = has('--peak');
  return {
    duration: take('--duration') ?? '',
    interval: take(peak ? '--java-interval' : '--dump-interval') ?? '',
    peak,
    native: !has('--no-native'),
    java: !has('--no-java'),
    allocations: has('--java-allocations'),
    cpu: has('--cpu'),
    table: text.includes(TABLE_COMMENT),
    others,
  };
}
