// Which files of the folder make one recording, and what is amiss with each.

import { ask, urlOf } from '#cli/serve/web/api.js';

/** @import { Failure, Info, SavedFile } from '#cli/serve/web/api.js' */

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {SavedFile} input the file that is read: its database, if it has one
 * @property {SavedFile[]} files
 * @property {boolean} running
 * @property {number} modified in seconds
 * @property {number} size
 *
 * @typedef {{value?: Info, failure?: Failure}} Reading
 */

/** A larger trace takes seconds to read, so it is not read merely for the list. */
const QUICK_TRACE_BYTES = 32 * 2 ** 20;
/** @type {Record<string, string | undefined>} */
const DEATHS = {
  crash: 'App crashed',
  killed: 'App was killed',
  low_memory: 'App was killed',
  out_of_memory: 'Out of memory',
};
const KINDS = ['trace', 'hprof', 'profile', 'database', 'report'];

/**
 * A database goes with the last trace of its name that was written before it, and a report with the
 * last recording. Any other file only happens to have that name.
 * @param {SavedFile[]} files of one name
 */
function groupFiles(files) {
  /** @type {SavedFile[][]} */
  const groups = [];
  const inOrder = files.toSorted(
    (a, b) =>
      a.modified_unix_ms - b.modified_unix_ms || KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind),
  );
  for (const file of inOrder) {
    if (file.kind === 'report') groups.at(-1)?.push(file);
    else {
      const ofTrace = file.kind === 'database' && groups.findLast(([{ kind }]) => kind === 'trace');
      if (ofTrace) ofTrace.push(file);
      else groups.push([file]);
    }
  }
  return groups;
}

/**
 * Newest first.
 * @param {SavedFile[]} all
 * @returns {Recording[]}
 */
export function recordingsOf(all) {
  /** @type {Map<string, SavedFile[]>} */
  const byName = new Map();
  for (const file of all) byName.set(file.recording, [...(byName.get(file.recording) ?? []), file]);
  return [...byName]
    .flatMap(([name, namesakes]) =>
      groupFiles(namesakes).map((files, _, groups) => ({
        name: groups.length > 1 ? files[0].name : name,
        input: files.find(({ kind }) => kind === 'database') ?? files[0],
        files,
        running: files.some(({ running }) => running),
        modified: files[0].modified_unix_s,
        size: files.reduce((sum, file) => sum + file.size_bytes, 0),
      })),
    )
    .sort((a, b) => b.modified - a.modified || b.name.localeCompare(a.name));
}

/** Reads recordings one at a time, and keeps each answer until its file changes. */
export class Readings {
  /** @type {Map<string, Reading>} */
  #known = new Map();
  #isAsking = false;
  #onAnswer;

  /** @param {() => void} onAnswer */
  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  /**
   * Nothing until it has been read. Ask again after each answer.
   * @param {Recording} recording
   * @param {boolean} isWanted even if it takes long
   */
  of({ input, running }, isWanted = false) {
    const key = `${input.name} ${input.modified_unix_ms} ${input.size_bytes}`;
    const isQuick = input.kind === 'database' || input.size_bytes <= QUICK_TRACE_BYTES;
    if (!this.#known.has(key) && !this.#isAsking && !running && (isQuick || isWanted))
      this.#ask(key, input.name);
    return this.#known.get(key);
  }

  /**
   * @param {string} key
   * @param {string} name
   */
  async #ask(key, name) {
    this.#isAsking = true;
    this.#known.set(key, await ask(urlOf('api/info', name)));
    this.#isAsking = false;
    this.#onAnswer();
  }
}

/**
 * In a few words and in full, why its figures may mislead.
 * @param {Reading | undefined} reading
 * @returns {[string, string] | undefined}
 */
export function doubtOf({ value, failure } = {}) {
  if (failure) return ['Cannot be read', failure.cause];
  const serious = value?.problems.filter(({ severity }) => severity !== 'note') ?? [];
  if (!value || serious.length === 0) return undefined;
  const death = value.processes.map(({ exit }) => DEATHS[exit?.reason ?? '']).find(Boolean);
  const label = value.whole ? (death ?? 'Has warnings') : 'Data was lost';
  return [label, serious.map(({ cause }) => cause).join('\n')];
}
