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
};

/** Changes too small or too many for each to be a step of the browser's history. */
const FLEETING = ['at', 'base', 'search', 'box', 'frame', 'tab', 'sort', 'page', 'theme'];
/** Browsers limit how often a page may write its URL. */
const WRITE_DELAY_MS = 120;

/** @param {string} fragment */
export function parseView(fragment) {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ''));
  return /** @type {View} */ (
    Object.fromEntries(
      Object.entries(DEFAULT_VIEW).map(([key, usual]) => {
        if (Array.isArray(usual)) return [key, parameters.getAll(key).filter(Boolean)];
        return [
          key,
          typeof usual === 'boolean' ? parameters.has(key) : (parameters.get(key) ?? usual),
        ];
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

export class ViewStore {
  view = parseView(location.hash);
  #onChange;
  #timer = 0;
  #isNewStep = false;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener('hashchange', () => {
      clearTimeout(this.#timer);
      this.view = parseView(location.hash);
      onChange();
    });
  }

  /** @param {Partial<View>} changes */
  update(changes) {
    this.view = { ...this.view, ...changes };
    this.#isNewStep ||= Object.keys(changes).some((key) => !FLEETING.includes(key));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#write(), WRITE_DELAY_MS);
    this.#onChange();
  }

  #write() {
    const fragment = viewFragment(this.view);
    const method = this.#isNewStep ? 'pushState' : 'replaceState';
    this.#isNewStep = false;
    try {
      if (fragment !== (location.hash || '#')) history[method](null, '', fragment);
    } catch {
      // A sandboxed frame may not write its URL. The page works without.
    }
  }
}
