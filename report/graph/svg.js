// The script inside each SVG. It draws the graph again at the window's width, and adds zoom, search
// and tooltips. It is no module, since browsers do not agree on modules in an SVG.

/**
 * What svg_box.c writes. Boxes are in depth-first order.
 * @typedef {object} Graph
 * @property {'bytes' | 'count' | 'ns' | 'us'} unit
 * @property {boolean} isDiff
 * @property {boolean} isFlame
 * @property {number} scale The weight of the full width.
 * @property {number[][]} boxes Frame, depth, colour, self, total; in a diff also the base's self
 *   and total, and the width. A frame of -N stands for N small ones.
 * @property {string[][]} frames Full name, place, and ever shorter labels.
 */

/**
 * @typedef {object} Box
 * @property {Box | undefined} parent
 * @property {string[]} frame
 * @property {boolean} isMerged
 * @property {string} colour
 * @property {number} depth
 * @property {number} left
 * @property {number} width
 * @property {number[]} now Self and total.
 * @property {number[]} base
 */

// In pixels. svg.c has the same.
const MARGIN = 20;
const HEADER = 84;
const FOOTER = 44;
const ROW = 18;
const PADDING = 4;
const LEAST_ROWS = 8;
const CHARACTER_WIDTH = 6.65;

const LONGEST_TOOLTIP_NAME = 400;
const SVG = 'http://www.w3.org/2000/svg';
const HTML = 'http://www.w3.org/1999/xhtml';

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} namespace
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function make(namespace, tag, attributes, ...children) {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return /** @type {HTMLElement} */ (element);
}

/** @type {Graph} */
const graph = JSON.parse(byId('data').textContent ?? '');

function readBoxes() {
  /** @type {{ box: Box, next: number }[]} */
  const open = [];
  return graph.boxes.map((row) => {
    const [frame, depth, colour, self, total, baseSelf = 0, baseTotal = 0, width = total] = row;
    const above = open[depth - 1];
    const smaller = `${-frame} smaller`;
    /** @type {Box} */
    const box = {
      parent: above?.box,
      frame: graph.frames[frame] ?? [smaller, 'Too small to keep in this file', smaller],
      isMerged: frame < 0,
      colour: `#${colour.toString(16).padStart(6, '0')}`,
      depth,
      left: above?.next ?? 0,
      width,
      now: [self, total],
      base: [baseSelf, baseTotal],
    };
    if (above) above.next += width;
    open[depth] = { box, next: box.left };
    return box;
  });
}

const boxes = readBoxes();
const [root] = boxes;
let zoomed = root;
/** @type {Set<Box>} */
let matches = new Set();
/** @type {WeakMap<EventTarget, Box>} */
const boxOfShape = new WeakMap();

/** @param {number} weight */
function weightLabel(weight) {
  if (graph.unit === 'count') return weight.toLocaleString('en-US');
  const isSize = graph.unit === 'bytes';
  const times = graph.unit === 'us' ? ['µs', 'ms', 's'] : ['ns', 'µs', 'ms', 's'];
  const names = isSize ? ['B', 'KiB', 'MiB', 'GiB', 'TiB'] : times;
  const step = isSize ? 1024 : 1000;
  let size = Math.abs(weight);
  let unit = 0;
  for (; size >= step - 0.5 && unit < names.length - 1; unit++) size /= step;
  const decimals = unit === 0 ? 0 : Number(size < 9.995) + Number(size < 99.95);
  return `${weight < 0 ? '-' : ''}${size.toFixed(decimals)} ${names[unit]}`;
}

/** @param {number} change */
const changeLabel = (change) => (change > 0 ? '+' : '') + weightLabel(change);

/** @param {number} weight */
const shareLabel = (weight) => `${((100 * weight) / (root.now[1] || 1)).toFixed(1)}%`;

/**
 * @param {string} text
 * @param {number} columns
 */
const cut = (text, columns) => (text.length > columns ? `${text.slice(0, columns - 1)}…` : text);

/**
 * @param {Box} box
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
function drawBox(box, x, y, room) {
  const width = room - Math.min(1, room / 4);
  const shape = make(SVG, 'rect', { x, y, width, height: ROW - 1, rx: 2, fill: box.colour });
  boxOfShape.set(shape, box);
  const group = make(SVG, 'g', {}, shape);
  group.classList.toggle('match', matches.has(box));
  group.classList.toggle('above', box.depth < zoomed.depth);

  const columns = Math.floor((width - 2 * PADDING) / CHARACTER_WIDTH);
  if (columns < 3) return group;
  const names = box.frame.slice(2);
  const name = names.find(({ length }) => length <= columns) ?? names[names.length - 1];
  group.append(make(SVG, 'text', { x: x + PADDING, y: y + 12 }, cut(name, columns)));
  const weight = graph.isDiff ? changeLabel(box.now[1] - box.base[1]) : weightLabel(box.now[1]);
  if (box.now[1] !== box.base[1] && name.length + 2 + weight.length <= columns) {
    group.append(make(SVG, 'text', { class: 'weight', x: x + width - PADDING, y: y + 12 }, weight));
  }
  return group;
}

function draw() {
  const svg = document.documentElement;
  const width = svg.getBoundingClientRect().width - 2 * MARGIN;
  const span = zoomed === root ? graph.scale : zoomed.width;
  /** @param {number} weight */
  const pixel = (weight) => Math.min(Math.max(((weight - zoomed.left) * width) / span, 0), width);
  const visible = boxes
    .map((box) => ({ box, left: pixel(box.left), right: pixel(box.left + box.width) }))
    .filter(({ box, left, right }) => right - left >= (matches.has(box) ? 0.1 : 0.5));
  const rows = visible.reduce((most, { box }) => Math.max(most, box.depth + 1), LEAST_ROWS);

  const picture = document.createDocumentFragment();
  for (const { box, left, right } of visible) {
    const y = HEADER + ROW * (graph.isFlame ? rows - 1 - box.depth : box.depth);
    picture.append(drawBox(box, MARGIN + left, y, right - left));
  }
  byId('boxes').replaceChildren(picture);

  // Keep the root where it is on the screen, and leave room for tooltips.
  const height = Math.max(HEADER + rows * ROW + FOOTER, innerHeight);
  const growth = height - Number(svg.getAttribute('height'));
  const scrolled = scrollY + (graph.isFlame && scrollY > 0 ? growth : 0);
  svg.setAttribute('height', `${height}`);
  scrollTo(0, scrolled);
  byId('footer').setAttribute('transform', `translate(0 ${HEADER + rows * ROW})`);
  byId('credit').setAttribute('x', `${MARGIN + width}`);
  byId('reset').hidden = zoomed === root;
}

/** @param {Box} box */
function zoom(box) {
  zoomed = box;
  byId('tip').hidden = true;
  draw();
}

/**
 * As typed, or as a regular expression. Case counts only if the text has a capital.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
  const anyCase = text === text.toLowerCase();
  /** @param {string} name */
  const contains = (name) => (anyCase ? name.toLowerCase() : name).includes(text);
  try {
    const expression = new RegExp(text, anyCase ? 'i' : '');
    return (name) => contains(name) || expression.test(name);
  } catch {
    return contains;
  }
}

/** @param {string} text */
function search(text) {
  const test = matcher(text);
  const frames = new Set(graph.frames.slice(1).filter((frame) => frame.slice(0, 3).some(test)));
  matches = new Set(text ? boxes.filter((box) => frames.has(box.frame)) : []);

  // A stack counts once, at its outermost match.
  const inside = new Set();
  let [weight, isExact] = [0, true];
  for (const box of boxes) {
    const isCounted = inside.has(box.parent);
    if (isCounted || matches.has(box)) inside.add(box);
    if (!isCounted && matches.has(box)) weight += box.now[1] - box.base[1];
    if (!isCounted && box.isMerged) isExact = false;
  }
  const found = graph.isDiff
    ? `${isExact ? '' : 'about '}${changeLabel(weight)}`
    : `${isExact ? '' : 'at least '}${weightLabel(weight)}, ${shareLabel(weight)}`;
  byId('matched').textContent = text && (matches.size ? `Matched ${found}` : 'No match');
  draw();
}

/** @param {Box} box */
function figures({ now, base }) {
  return [1, 0]
    .map(
      (i) =>
        (i ? 'Total ' : 'Self ') +
        (graph.isDiff
          ? `${changeLabel(now[i] - base[i])}, from ${weightLabel(base[i])} to ${weightLabel(now[i])}`
          : `${weightLabel(now[i])}, ${shareLabel(now[i])}`),
    )
    .join('\n');
}

/** @param {MouseEvent} event */
function showTip(event) {
  const box = event.target && boxOfShape.get(event.target);
  const tip = byId('tip');
  tip.hidden = !box;
  if (!box) return;
  tip.replaceChildren(
    make(HTML, 'div', { class: 'name' }, cut(box.frame[0], LONGEST_TOOLTIP_NAME)),
    make(HTML, 'div', { class: 'place' }, box.frame[1]),
    make(HTML, 'div', { class: 'figures' }, figures(box)),
  );
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  const left = Math.min(event.pageX + 12, innerWidth - MARGIN - tip.offsetWidth);
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${event.pageY + (fitsBelow ? 18 : -10 - tip.offsetHeight)}px`;
}

function start() {
  const svg = document.documentElement;
  svg.removeAttribute('viewBox');
  svg.setAttribute('width', '100%');
  svg.setAttribute('class', 'live');
  byId('credit').prepend('Click to zoom · / to search · Esc to reset · ');

  const field = /** @type {HTMLInputElement} */ (
    make(HTML, 'input', { type: 'search', placeholder: 'Search', 'aria-label': 'Search' })
  );
  svg.append(
    make(
      SVG,
      'foreignObject',
      { id: 'overlay', width: '100%', height: '100%' },
      make(
        HTML,
        'div',
        { id: 'controls' },
        make(HTML, 'span', { id: 'matched', role: 'status' }),
        field,
        make(HTML, 'button', { id: 'reset' }, 'Reset zoom'),
      ),
      make(HTML, 'div', { id: 'tip', hidden: '' }),
    ),
  );

  field.addEventListener('input', () => search(field.value));
  byId('reset').addEventListener('click', () => zoom(root));
  addEventListener('resize', draw);
  addEventListener('mousemove', showTip);
  addEventListener('click', ({ target }) => {
    const box = target && boxOfShape.get(target);
    if (box) zoom(box);
  });
  addEventListener('keydown', (event) => {
    if (event.key === 'Escape') {
      field.value = '';
      field.blur();
      zoomed = root;
      search('');
    } else if (event.key === '/' && event.target !== field) {
      event.preventDefault();
      field.focus();
    }
  });
  draw();
}

start();
