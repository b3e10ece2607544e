// Builds elements. Children that are strings become text nodes, so a name never turns into markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => void)} Attribute */
/** @typedef {Record<string, Attribute>} Attributes */

/** @type {WeakMap<Node, Record<string, unknown>>} */
const listeners = new WeakMap();

/**
 * @param {Element} element
 * @param {string} name such as "onclick"
 * @param {unknown} listener
 */
function listen(element, name, listener) {
  listeners.set(element, { ...listeners.get(element), [name]: listener });
  Reflect.set(element, name, listener);
}

/**
 * An attribute named `onEVENT` sets a listener; one that is false, null or undefined is removed.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function assign(element, attributes) {
  for (const name in attributes) {
    const value = attributes[name];
    if (typeof value === 'function') listen(element, name, value);
    else if (value === false || value === null || value === undefined)
      element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value))
      element.setAttribute(name, value === true ? '' : String(value));
  }
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
function append(element, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(element, child);
    else if (child) element.append(child);
  }
}

/**
 * Replaces an element's children, leaving out those that are absent.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => child || []));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  // In an SVG file, createElement() would not make HTML.
  const element = /** @type {HTMLElementTagNameMap[Tag]} */ (
    document.createElementNS('http://www.w3.org/1999/xhtml', tag)
  );
  assign(element, attributes);
  append(element, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  assign(element, attributes);
  append(element, children);
  return element;
}

/**
 * Unlike `childNodes`, this leaves the browser no live list to keep up.
 * @param {Element} element
 */
function childrenOf(element) {
  const children = [];
  for (let child = element.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * @param {Element} element
 * @param {Element} model
 */
function patchAttributes(element, model) {
  for (const name of element.getAttributeNames())
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  for (const name of model.getAttributeNames()) {
    const value = model.getAttribute(name) ?? '';
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  const wanted = listeners.get(model);
  for (const name in listeners.get(element)) if (!wanted?.[name]) listen(element, name, null);
  for (const name in wanted) listen(element, name, wanted[name]);
}

/**
 * Makes a node like a new one, or else puts the new one in its place.
 * @param {ChildNode} node
 * @param {Node} model
 */
function patch(node, model) {
  if (node === model) return;
  if (node instanceof Text && model instanceof Text) {
    if (node.data !== model.data) node.data = model.data;
  } else if (
    node instanceof Element &&
    model instanceof Element &&
    node.tagName === model.tagName &&
    node.getAttribute('data-key') === model.getAttribute('data-key')
  ) {
    patchAttributes(node, model);
    patchChildren(node, childrenOf(model));
    if (node instanceof HTMLInputElement) node.checked = node.defaultChecked;
    if (node instanceof HTMLOptionElement && node.defaultSelected) node.selected = true;
  } else {
    node.replaceWith(model);
  }
}

/**
 * @param {Element} element
 * @param {Node[]} models
 */
function patchChildren(element, models) {
  const nodes = childrenOf(element);
  models.forEach((model, i) => (nodes[i] ? patch(nodes[i], model) : element.append(model)));
  for (const node of nodes.slice(models.length)) node.remove();
}

/**
 * As fill(), but the old children are changed in place to match the new ones. A click or an open
 * menu so survives a redraw, and the browser lays out only what changed. A control that moves keeps
 * the keyboard's focus, by its `data-key`; one that goes leaves it to its card. Do not hold on to the new children.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function refill(element, ...children) {
  const focused = document.activeElement;
  const key = focused && element.contains(focused) && focused.getAttribute('data-key');
  patchChildren(
    element,
    children.flat().flatMap((child) => (typeof child === 'string' ? new Text(child) : child || [])),
  );
  if (!key || focused.isConnected) return;
  const replacement = element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const next = replacement ?? element.closest('.card');
  if (next && !replacement) next.setAttribute('tabindex', '-1');
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}

/**
 * A long name, with places to wrap after its separators.
 * @param {string} name
 */
export function breakable(name) {
  return name.split(/(?<=::|[._$])/).flatMap((part) => [part, html('wbr')]);
}

/**
 * Calls `redraw` whenever the element's width changes.
 * @param {Element} element
 * @param {() => void} redraw
 */
export function watchWidth(element, redraw) {
  let width = 0;
  new ResizeObserver(() => {
    if (width === element.clientWidth) return;
    width = element.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(element);
}

/**
 * Clears a canvas and sizes it for the screen's density. The context draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const density = window.devicePixelRatio;
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(density, 0, 0, density, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
