// What the page carries, as report/page/ writes it: a summary in JSON, and columns of numbers that
// the summary points into. Times are nanoseconds from the start of the recording.

/** @import { Reading } from '#report/web/ui/breakdown.js' */
/** @import { FixedData } from '#report/web/viewer/fixed.js' */

/**
 * @typedef {{offset: number, count: number, delta: boolean}} Column
 *
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} short_name
 * @property {string[]} abbreviations ever shorter, for narrow boxes
 * @property {string} library
 * @property {string} package
 * @property {string} origin "system", "app" or "profiler"
 * @property {string} color
 * @property {boolean} allocates_for_caller
 *
 * @typedef {{title: string, file: string, line: number}} Site
 *
 * @typedef {object} StoredHistory See analysis/history.h.
 * @property {Column} parent_distance how far before each node its parent is
 * @property {Column} frame
 * @property {Column} site
 * @property {Column} [behaviour]
 * @property {number[]} dump_ends
 * @property {Column} node of each change, as are the rest
 * @property {Column} size
 * @property {Column} [count]
 * @property {Column} [allocated_size]
 * @property {Column} [allocated_count]
 * @property {Column} [time]
 * @property {Column} [thread]
 *
 * @typedef {object} Heap
 * @property {'native' | 'allocations' | 'peak' | 'java' | 'samples'} kind
 * @property {string} name
 * @property {string} unit
 * @property {number} upid -1 for samples
 * @property {number} sampling_interval
 * @property {string[]} metrics the first is the default
 * @property {{time: number, size: number, whole: boolean}[]} dumps
 * @property {StoredHistory} history
 * @property {StoredHistory | null} retained
 *
 * @typedef {object} Process One lifetime.
 * @property {number} upid
 * @property {number} pid
 * @property {string | null} name
 * @property {number | null} exit_time
 * @property {string | null} exit_reason
 * @property {{time: Column, size: Column} | null} [rss]
 *
 * @typedef {object} Finding
 * @property {number} heap an index
 * @property {string} name
 * @property {string} holder
 * @property {string} root
 * @property {{name: string, field: string, site: number}[]} path
 * @property {number} named the step of the path that shows the growth
 * @property {Column} stacks of a native heap: the last node of each
 * @property {number} instances of the Java class that it is named for, if it is
 * @property {number} growth
 * @property {string} rate
 * @property {number} from_dump it grew between these two
 * @property {number} to_dump
 * @property {number[]} sizes
 *
 * @typedef {object} Findings
 * @property {boolean} conclusive
 * @property {Finding[]} suspects
 * @property {Finding[]} levelled
 * @property {Finding[]} unexplained
 * @property {{name: string, unit: string, growth: number, values: number[], advice: string}[]} parts
 *
 * @typedef {object} MarkedPath The way from a root to an object, through one holder.
 * @property {string} holder
 * @property {string | null} remark why that holder may not matter
 * @property {{field: string | null, class: string, state: string, suspect: boolean}[]} steps
 *
 * @typedef {object} DeadLeak As `leaks --format json` has it.
 * @property {string} class
 * @property {number} count
 * @property {number} retained_bytes
 * @property {string} signature
 * @property {'app' | 'framework'} blame
 * @property {boolean} confirmed
 * @property {string} reason
 * @property {number} dump_count
 * @property {string[]} tests
 * @property {MarkedPath[]} paths
 *
 * @typedef {object} Owner As `top --format json` has it.
 * @property {string} name
 * @property {string} heap
 * @property {number} retained_bytes
 * @property {number} count
 * @typedef {Owner & {base_bytes: number}} ChangedOwner
 *
 * @typedef {object} Shortage An OutOfMemoryError, or a kill for low memory.
 * @property {string | null} process
 * @property {number} pid
 * @property {string} reason
 * @property {string | null} message
 * @property {number | null} requested_bytes
 * @property {number | null} free_bytes
 * @property {number | null} bytes_until_limit
 * @property {string[]} stack innermost first
 * @property {Owner[]} owners
 * @property {ChangedOwner[]} grown
 *
 * @typedef {object} Changes Since the baseline.
 * @property {string} input
 * @property {boolean} whole
 * @property {{name: string, size: number, base_size: number, owners: ChangedOwner[],
 *   graph: FixedData}[]} heaps
 * @property {Record<'now' | 'before', (DeadLeak & {in_both: boolean})[]> | null} dead
 *
 * @typedef {object} Bitmaps Those of one size in one dump.
 * @property {number} upid
 * @property {number} dump
 * @property {number | null} width
 * @property {number | null} height
 * @property {number} count
 * @property {number} size of each
 *
 * @typedef {object} Summary
 * @property {string} input its file's name
 * @property {string | null} home the address of the dashboard that serves it
 * @property {number} duration
 * @property {number} default_heap
 * @property {{name: string, value: string | number}[]} facts
 * @property {{severity: string, cause: string, remedy: string | null}[]} problems
 * @property {{name: string, time: number}[]} marks
 * @property {{time: number, duration: number, reason: string}[]} gaps
 * @property {{second: number, count: number}[]} sample_losses CPU samples that were dropped
 * @property {Process[]} processes
 * @property {{utid: number, tid: number, name: string | null, upid: number | null}[]} threads
 * @property {Heap[]} heaps
 * @property {Frame[]} frames
 * @property {Site[]} sites
 * @property {{file: string, lines: Record<number, string>}[]} sources
 * @property {{dump_count: number, leaks: DeadLeak[]}} dead
 * @property {Shortage[]} shortages
 * @property {{heap: number, dump: number, size: number, rows: Owner[]} | null} owners
 * @property {Changes | null} changes
 * @property {Findings} findings
 * @property {{upid: number, readings: Reading[], explained: {message: string}[]}[]} breakdown
 * @property {{upid: number, time: number, category: string, size: number}[]} smaps
 * @property {Bitmaps[]} bitmaps
 *
 * @typedef {object} Decoders
 * @property {(column: Column) => Float64Array} column
 * @property {(column: Column) => Int32Array} indexes for a column whose values fit
 *
 * @typedef {Summary & Decoders} Report
 */

/** @param {string} base64 */
function bytesOf(base64) {
  const native = Reflect.get(Uint8Array, 'fromBase64'); // in browsers from 2025
  if (native) return native(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {string} id of the element that holds the bytes, deflated and in base64 */
export async function inflate(id) {
  const bytes = bytesOf(document.getElementById(id)?.textContent ?? '');
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')));
}

/**
 * Reads zigzag varints. It multiplies where it might shift, since sizes pass 32 bits.
 * @template {Float64Array | Int32Array} Values
 * @param {Uint8Array} bytes
 * @param {Column} column
 * @param {Values} values
 */
function decodeColumn(bytes, { offset, count, delta }, values) {
  for (let i = 0, at = offset, previous = 0; i < count; i++) {
    let byte = bytes[at++];
    const negative = byte & 1;
    let value = (byte & 127) >> 1;
    for (let scale = 64; byte > 127; scale *= 128) {
      byte = bytes[at++];
      value += (byte & 127) * scale;
    }
    values[i] = previous + (negative ? -value - 1 : value);
    if (delta) previous = values[i];
  }
  return values;
}

/** @returns {Promise<Report>} */
export async function loadReport() {
  const [summary, buffer] = await Promise.all([
    inflate('summary').then((response) => response.json()),
    inflate('columns').then((response) => response.arrayBuffer()),
  ]);
  const bytes = new Uint8Array(buffer);
  return {
    ...summary,
    column: (column) => decodeColumn(bytes, column, new Float64Array(column.count)),
    indexes: (column) => decodeColumn(bytes, column, new Int32Array(column.count)),
  };
}

/**
 * @param {Report} report
 * @param {string} name
 */
export function factOf(report, name) {
  return String(report.facts.find((fact) => fact.name === name)?.value ?? '');
}

/**
 * @param {Report} report
 * @param {number | null} upid
 * @returns {Process}
 */
export function processOf(report, upid) {
  return (
    report.processes.find((process) => process.upid === upid) ?? {
      upid: -1,
      pid: 0,
      name: null,
      exit_time: null,
      exit_reason: null,
    }
  );
}

/** @param {{name: string | null, pid: number}} process */
export function processTitle({ name, pid }) {
  if (!pid) return name ?? 'Heap dump';
  return name ? `${name} (${pid})` : `pid ${pid}`;
}

/** @param {{kind: string, name: string}} heap */
export function heapTitle({ kind, name }) {
  if (kind === 'samples') return name === 'samples' ? 'Samples' : name;
  if (name === 'com.android.art') return 'Java allocations';
  if (name === 'native') return kind === 'peak' ? 'Native peak' : 'Native heap';
  return name === 'java' ? 'Java heap' : name;
}

/** @param {Heap} heap */
export function heapColor({ name }) {
  return `var(--${name === 'native' || name === 'java' ? name : 'other'})`;
}
