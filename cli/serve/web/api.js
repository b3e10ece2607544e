// The server's routes, which docs/dashboard.md describes. URLs are relative, so each has the token.

/**
 * @typedef {{cause: string, remedy: string | null}} Failure
 *
 * @typedef {object} Process
 * @property {number} pid
 * @property {string} name
 * @property {number | null} rss_bytes
 * @property {number | null} swap_bytes
 * @property {number | null} oom_score_adj
 * @property {boolean | null} profileable
 * @property {string} reason
 * @property {number[]} rss_history_bytes
 *
 * @typedef {'total_bytes' | 'available_bytes' | 'anonymous_bytes' | 'page_cache_bytes'
 *   | 'swap_used_bytes' | 'stall_ns_per_s' | 'major_faults_per_s'} Counter
 * @typedef {{elapsed_ns: number, follows_gap: boolean} & Record<Counter, number | null>} Sample
 *
 * @typedef {object} Watched
 * @property {string} serial
 * @property {string | null} model
 * @property {number | null} api_level
 * @property {string | null} release
 * @property {string | null} build_type
 * @property {boolean} has_shell
 *
 * @typedef {object} Monitor
 * @property {boolean} live
 * @property {Failure | null} error
 * @property {string | null} notice
 * @property {Watched | null} device
 * @property {number} elapsed_ns
 * @property {number} interval_ns
 * @property {Process[]} processes
 * @property {Sample[]} system
 *
 * @typedef {{serial: string, state: string, ready: boolean, model: string | null}} Device
 * @typedef {{apps: string[], options: string[], command: string}} Settings
 *
 * @typedef {object} Progress
 * @property {string} state
 * @property {number} elapsed_ns
 * @property {number | null} duration_ns
 * @property {number} trace_bytes
 * @property {number} rss_bytes
 * @property {{heap: string, dumps: number}[]} heaps
 * @property {{label: string, size_bytes: number, used_bytes: number, lost_chunks: number}[]} buffers
 *
 * @typedef {object} Entry
 * @property {string} type
 * @property {number} elapsed_ns
 * @property {string} message
 * @property {string | null} remedy
 * @property {string} [heap]
 *
 * @typedef {object} Verdict
 * @property {string} state
 * @property {number} exit_code
 * @property {string | null} database
 * @property {(Failure & {severity: string})[]} problems
 * @property {Failure | null} error
 *
 * @typedef {object} Job
 * @property {number} number
 * @property {boolean} running
 * @property {Settings} settings
 * @property {Progress} progress
 * @property {{elapsed_ns: number[], rss_bytes: (number | null)[]}} curve
 * @property {Entry[]} log
 * @property {Verdict | null} verdict
 *
 * @typedef {object} SavedFile
 * @property {string} name
 * @property {string} recording
 * @property {string} kind
 * @property {boolean} running
 * @property {number} size_bytes
 * @property {number} modified_unix_s
 * @property {number} modified_unix_ms
 *
 * @typedef {{heap: string, kind: string, dumps: {dump: number, whole: boolean}[]}} HeapInfo
 * @typedef {{pid: number, name: string | null, exit: {reason: string | null} | null,
 *   heaps: HeapInfo[]}} ProcessInfo
 *
 * @typedef {object} Info What `info --format json` prints.
 * @property {boolean} whole
 * @property {ProcessInfo[]} processes
 * @property {{name: string}[]} sample_metrics
 * @property {(Failure & {severity: string})[]} problems
 */

/** @type {Failure} */
export const UNREACHABLE = {
  cause: 'heaplapse does not answer',
  remedy: "If 'heaplapse serve' has ended, run it again and open the address that it prints.",
};

/**
 * It never rejects: there is either a text or a failure.
 * @param {string} url
 * @param {string | Blob} [body] makes it a POST
 * @returns {Promise<{text?: string, failure?: Failure}>}
 */
export async function askText(url, body) {
  try {
    const response = await fetch(url, body === undefined ? {} : { method: 'POST', body });
    return response.ok
      ? { text: await response.text() }
      : { failure: (await response.json()).error };
  } catch {
    return { failure: UNREACHABLE };
  }
}

/**
 * The same for JSON.
 * @param {string} url
 * @param {string | Blob} [body]
 * @returns {Promise<{value?: any, failure?: Failure}>}
 */
export async function ask(url, body) {
  const { text, failure } = await askText(url, body);
  return failure ? { failure } : { value: JSON.parse(text ?? '') };
}

/**
 * The URL of a route about a file. Parameters that are empty are left out.
 * @param {string} route
 * @param {string} name
 * @param {Record<string, string>} parameters
 */
export function urlOf(route, name, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `${route}/${encodeURIComponent(name)}${query.size ? `?${query}` : ''}`;
}

/**
 * Asks again and again while the page is in sight, one request at a time. Returns a function that
 * asks afresh, and drops the answer that is on its way.
 * @param {string} url
 * @param {() => number} delay in milliseconds
 * @param {(answer: {value?: any, failure?: Failure}) => void} receive
 */
export function poll(url, delay, receive) {
  let [timer, latest] = [0, 0];
  async function refresh() {
    clearTimeout(timer);
    const round = ++latest;
    const answer = await ask(url);
    if (round !== latest) return;
    receive(answer);
    if (!document.hidden) timer = setTimeout(refresh, delay());
  }
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
  refresh();
  return refresh;
}
