// The script of the index of dumps. The URL names the dump, so Back undoes a choice. The graph tells
// its zoom and search, which the next one is opened with, and passes on the arrow keys.

const links = [...document.querySelectorAll('a')];
const graph = /** @type {Window} */ (document.querySelector('iframe')?.contentWindow);
const fileOf = (/** @type {Element} */ link) => link.getAttribute('href') ?? '';
let view = '';

/** The last one, unless the URL names another. */
function chosen() {
  return links.find((link) => `#${fileOf(link)}` === location.hash) ?? links[links.length - 1];
}

function show() {
  const link = chosen();
  if (!link || link.ariaCurrent) return;
  for (const each of links) each.ariaCurrent = each === link ? 'true' : null;
  link.focus();
  graph.location.replace(`${link.href}#${view}`);
}

/** @param {string} key */
function step(key) {
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (by) links[links.indexOf(chosen()) + by]?.click();
  return by !== undefined;
}

for (const link of links)
  link.addEventListener('click', (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    location.hash = fileOf(link);
  });
addEventListener('keydown', (event) => {
  if (!event.altKey && !event.metaKey && step(event.key)) event.preventDefault();
});
addEventListener('message', ({ source, data }) => {
  if (source !== graph) return;
  view = data.view ?? view;
  step(data.key);
});
addEventListener('hashchange', show);
show();
