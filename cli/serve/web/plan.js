// The dialog's choices, to and from the lines of a settings file.

/** @import { Monitor, Process } from '#cli/serve/web/api.js' */

/** `others` are options that have no control of their own. */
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

/**
 * Which of the two buttons on a process it belongs to.
 * @param {Plan} plan
 */
export function kindOf({ cpu, native, java, allocations }) {
  return cpu && !native && !java && !allocations ? 'cpu' : 'memory';
}

/**
 * The dumps that `interval` spaces out. Another option may take some over.
 * @param {Plan} plan
 */
export function spacedDumps({ peak, native, java, allocations, others }) {
  const lacks = (/** @type {string} */ name) => !others.some((word) => word.startsWith(name));
  const repeatsStacks = !peak && lacks('--native-interval');
  return [
    repeatsStacks && native && 'the native heap',
    java && lacks('--java-interval') && 'the Java heap',
    repeatsStacks && allocations && 'Java allocations',
  ].filter(Boolean);
}

/**
 * Options as they are typed on a command line, each as one line of a settings file.
 * @param {string} text
 */
export function splitOptions(text) {
  return text
    .split(/\s+(?=-)/)
    .map((option) => option.trim().replace(/^(--[\w-]+)(?:=|\s+)(["']?)(.*)\2$/, '$1=$3'))
    .filter(Boolean);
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
    plan.interval && spacedDumps(plan).length > 0 && `${intervalOption}=${plan.interval}`,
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
