// Numbers as people read them. Sizes and durations read as they do on the command line.

export const MILLISECOND = 1e6;
export const SECOND = 1e9;

/** @typedef {(value: number) => string} Format */

/** @type {Format} "33.6 MiB" */
export function formatSize(bytes) {
  let size = Math.abs(bytes);
  let unit = 0;
  for (; size >= 1023.5; unit++) size /= 1024;
  const decimals = unit === 0 ? 0 : Number(size < 9.995) + Number(size < 99.95);
  // As in C, a half goes to the even digit.
  if ((size * 10 ** decimals) % 2 === 0.5) size -= 1e-9;
  const name = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][unit];
  return `${bytes < 0 ? '−' : ''}${size.toFixed(decimals)} ${name}`;
}

/** @type {Format} "35,247,472". Intl would do, but it is slow to start. */
export function formatCount(count) {
  const digits = Math.abs(count).toFixed(0);
  return (count < 0 ? '−' : '') + digits.replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @type {Format} "250 ms", "7.5 s", "2m 05s", "8h 00m" */
export function formatDuration(ns) {
  if (ns < 0) return `−${formatDuration(-ns)}`;
  const seconds = ns / SECOND;
  const whole = Math.round(seconds);
  const pad = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, '0');
  if (ns > 0 && seconds < 0.9995) return `${Number((seconds * 1000).toPrecision(3))} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${pad(whole)}s`;
  return `${Math.floor(whole / 3600)}h ${pad(whole / 60)}m`;
}

/** @type {Format} To the millisecond: "1.24 s" */
export function formatSeconds(ns) {
  return `${Number((ns / SECOND).toFixed(3))} s`;
}

/**
 * "12.5%"
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.05) return '<0.1%';
  return `${percent.toFixed(percent === 0 || percent >= 99.95 ? 0 : 1)}%`;
}

/**
 * "+1.20 KiB"
 * @param {number} change
 * @param {Format} format
 */
export function formatChange(change, format) {
  return (change > 0 ? '+' : '') + format(change);
}

/**
 * "1 dump", "21 dumps"
 * @param {number} count
 * @param {string} noun
 */
export function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * The format for a unit as pprof names it.
 * @param {string} unit
 * @returns {Format}
 */
export function formatOf(unit) {
  if (unit === 'bytes') return formatSize;
  if (unit === 'nanoseconds') return formatDuration;
  if (unit === 'microseconds') return (value) => formatDuration(value * 1000);
  if (unit === 'milliseconds') return (value) => formatDuration(value * MILLISECOND);
  return formatCount;
}

/**
 * For an axis, where values are round: "20 MiB" in place of "20.0 MiB".
 * @param {string} text
 */
export function withoutZeros(text) {
  return text.replace(/\.0+ |(\.\d)0 /, '$1 ');
}

/**
 * Only a plain word gets a capital, and not a name such as "org.example.app" or "heapprofd".
 * @param {string} text
 */
export function capitalize(text) {
  if (/^(heaplapse|heapprofd|traced|adb)\b/.test(text)) return text;
  return text.replace(/^[a-z](?=[a-z'-]*(?:[,:]? |$))/, (letter) => letter.toUpperCase());
}
