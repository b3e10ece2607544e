// Everything that the reader has chosen. It lives in the URL's fragment, so a link shows another
// reader the same thing, and Back undoes a step.

/** Each setting's default also gives its type. Empty means "whatever suits the recording". */
export const DEFAULT_VIEW = {
  heap: '', // an index into the report's heaps
  metric: '',
  count: false,
  threads: '', // of samples: "p" and a upid, or "t" and a utid
  at: '', // a dump "5", dumps "3..9", or for samples milliseconds "120..480"
  base: '', // likewise

  focus: /** @type {string[]} */ ([]),
  ignore: /** @type {string[]} */ ([]),
  hide: /** @type {string[]} */ ([]),
  show_from: /** @type {string[]} */ ([]),
  group: '',
  raw: false,
  behaviour: '',
  suspect: '', // only its stacks count: an index into listedFindings()

  inverted: false,
  upward: false,
  fixed_scale: false,
  search: '',
  zoom: '', // the frames that lead to a box, in base 36 and joined by dots
  box: '', // the selected one, likewise
  frame: '', // or else one frame, selected wherever it is

  tab: '',
  rows: '', // "all" frames among the hot spots, or else the app's
  sort: 'self',
  page: '1',
  theme: '',
};

/** @typedef {typeof DEFAULT_VIEW} View */

/** @type {Partial<View>} */
export const NO_SELECTION = { zoom: '', box: '', frame: '', page: '1' };

/** @type {Partial<View>} */
export const NO_FILTERS = {
  focus: [],
  ignore: [],
  hide: [],
  show_from: [],
  group: '',
  behaviour: '',
  suspect: '',
};

/** @type {Partial<View>} Changes to these alone are no step of the browser's history. */
const MINOR = { box: '', frame: '', tab: '', sort: '', page: '', theme: '' };
/** Browsers limit how often a page may write its URL. */
const WRITE_DELAY_MS = 120;

/** @param {string} fragment */
export function parseView(fragment) {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ''));
  return /** @type {View} */ (
    Object.fromEntries(
      Object.entries(DEFAULT_VIEW).map(([key, usual]) => {
        if (Array.isArray(usual)) return [key, parameters.getAll(key).filter(Boolean)];
        const value = parameters.get(key);
        return [key, typeof usual === 'boolean' ? value === '1' : (value ?? usual)];
      }),
    )
  );
}

/** @param {View} view */
export function viewFragment(view) {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(view)) {
    if (value === DEFAULT_VIEW[/** @type {keyof View} */ (key)]) continue;
    for (const each of [value].flat()) parameters.append(key, each === true ? '1' : String(each));
  }
  return `#${parameters}`;
}

/** Each action of the reader is one step of Back, be it a click, a drag, a search or a play. */
export class ViewStore {
  view = parseView(location.hash);
  #onChange;
  #timer = 0;
  #actionHasStep = false;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener('hashchange', () => {
      clearTimeout(this.#timer);
      [this.view, this.#timer, this.#actionHasStep] = [parseView(location.hash), 0, false];
      onChange();
    });
    for (const type of ['pointerdown', 'click', 'change', 'keydown'])
      addEventListener(type, (event) => this.#startAction(event), { capture: true });
  }

  /** @param {Partial<View>} changes */
  update(changes) {
    this.view = { ...this.view, ...changes };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#write(), WRITE_DELAY_MS);
    this.#onChange();
  }

  /** @param {Event} event */
  #startAction(event) {
    const isTyped = event.target instanceof HTMLInputElement;
    if (event instanceof KeyboardEvent && (event.repeat || isTyped)) return;
    if (this.#timer) this.#write();
    this.#actionHasStep = false;
  }

  #write() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const major = (/** @type {View} */ view) => viewFragment({ ...view, ...MINOR });
    const isStep = !this.#actionHasStep && major(this.view) !== major(parseView(location.hash));
    this.#actionHasStep ||= isStep;
    try {
      history[isStep ? 'pushState' : 'replaceState'](null, '', viewFragment(this.view));
    } catch {
      // A sandboxed frame may not write its URL. The page works without.
    }
  }
}
