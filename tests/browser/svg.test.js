// The SVG that `flame` writes, and the index of `flame --all`.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { CHROMIUM_ONLY, DATA, folder, heaplapse, made, startBrowser } from './harness.js';

const GALLERY = path.join(DATA, 'gallery-bundle.tar');
const MATCH = [0xc9, 0xa0, 0xf5, 255];
const tab = await startBrowser();
const { page } = tab;
after(tab.close);
afterEach(() => assert.deepEqual(tab.faults.splice(0), []));

const urlOf = (name) => pathToFileURL(path.join(folder, name)).href;

async function open(name, ...command) {
  heaplapse(...command, '-o', name);
  await page.goto(urlOf(name));
}

async function resize(t, width, height) {
  const size = page.viewportSize();
  t.after(() => page.setViewportSize(size));
  await page.setViewportSize({ width, height });
}

/** The tooltip at a share of the width, in a row that counts from the top. */
async function pointAt(x, row) {
  await page.mouse.move(...(await tab.point('.flame canvas', x, 21 * row + 10)));
  return tab.text('.tooltip');
}

async function search(text) {
  await page.keyboard.press('/');
  await page.keyboard.insertText(text);
  return tab.text('#matched');
}

test('a tooltip has the full name, the source line and the exact figures', async () => {
  await open('heap.svg', 'flame', GALLERY, '--show-from=record_event|FontStore');
  assert.match(
    await pointAt(0.02, 1),
    /^gallery::Analytics::record_event\(int\)\s+gallery\.cc:\d+ · gallery\s+Total\s+3\.75 MiB \(3,93\d,\d{3} B\)\s+Self\s+0 B/,
  );
});

test('a click zooms, the URL keeps the zoom, and Escape goes back', async () => {
  assert.match(await pointAt(0.98, 1), /FontStore/);
  await page.mouse.click(...(await tab.point('.flame canvas', 0.02, 31)));
  assert.match(await pointAt(0.98, 1), /record_event/);
  await page.reload();
  assert.match(await pointAt(0.97, 1), /record_event/);
  await page.keyboard.press('Escape');
  assert.match(await pointAt(0.98, 1), /FontStore/);
});

test('without scripts it is a picture', CHROMIUM_ONLY, async () => {
  const still = await page.context().browser().newPage({ javaScriptEnabled: false });
  await still.goto(urlOf('heap.svg'));
  assert.ok(await still.locator('#boxes > g > text', { hasText: 'record_event' }).isVisible());
  await still.close();
});

test('the share that a search finds is that of --focus', async () => {
  await open('whole.svg', 'flame', GALLERY);
  const pattern = String.raw`App::(run|on_scroll)|sqlite\dMalloc`;
  const focused = JSON.parse(heaplapse('flame', GALLERY, '--focus', pattern, '--format', 'json'));
  const share = ((100 * focused.total_bytes) / focused.unfiltered_bytes).toFixed(1);
  assert.equal(await search(pattern), `${share}%`);
  await page.keyboard.insertText('(');
  assert.equal(await tab.text('#matched'), 'No match');
});

test('hostile names stay text', async () => {
  await open('hostile.svg', 'flame', made('hostile'));
  assert.match(await tab.text('h1'), /<\/script><script>window\.injected=1<\/script>/);
  assert.match(await pointAt(0.02, 1), /^<&">/);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});

test('a diff keeps a width for what vanished, and a search gives its change', async () => {
  const trace = path.join(DATA, 'gallery-leak.pftrace');
  await open('diff.svg', 'diff', trace, '--base-dump=peak', '--show-from=render_album|record_e');
  assert.match(await pointAt(0.5, 1), /render_album[^]*Total\s+0 B[^]*Change\s+−40\.0 MiB/);
  assert.equal(await search('render_album'), '−40.0 MiB');
});

test('in a deep graph, a search brings its match into sight and a scroll ends the tooltip', async (t) => {
  await resize(t, 1280, 720);
  await open('deep.svg', 'flame', made('deepening'));
  await search('^f120$');
  const colors = await Promise.all(Array.from({ length: 25 }, (_, row) => tab.boxColor(0.5, row)));
  assert.equal(colors.filter((color) => `${color}` === `${MATCH}`).length, 1);
  assert.ok((await page.locator('#search').boundingBox()).y > 0);
  assert.match(await pointAt(0.5, 3), /^f11\d/);
  await page.mouse.wheel(0, 500);
  await page.locator('.tooltip').waitFor({ state: 'hidden' });
});

test('at 400 px nothing covers the title, and the tooltip stays in the window', async (t) => {
  await resize(t, 400, 700);
  await page.goto(urlOf('heap.svg'));
  await pointAt(0.5, 1);
  const [summary, field, flame, footer, tip] = await Promise.all(
    ['#summary', '#search', '.flame', 'footer', '.tooltip'].map((each) =>
      page.locator(each).boundingBox(),
    ),
  );
  assert.ok(summary.y + summary.height <= field.y && flame.y + flame.height <= footer.y);
  assert.ok(footer.y + footer.height <= 700 && tip.x >= 0 && tip.x + tip.width <= 400);
});

/** What the viewer writes when it next draws. */
function labels() {
  return page.evaluate(() => {
    const context = document.querySelector('canvas').getContext('2d');
    const written = [];
    context.fillText = (text, x) =>
      written.push({ text, end: x + context.measureText(text).width, color: context.fillStyle });
    document.getElementById('search').dispatchEvent(new Event('input'));
    return written;
  });
}

test('wide characters stay in their box', async () => {
  writeFileSync(`${folder}/wide.folded`, `${'漢W'.repeat(40)}${'i'.repeat(200)} 1\n😀 3\n`);
  await open('wide.svg', 'flame', 'wide.folded');
  const { end } = (await labels()).find(({ text }) => text.startsWith('漢'));
  assert.ok(end < (await page.locator('canvas').boundingBox()).width / 4);
});

test('in the dark, the labels above a zoomed box are light', CHROMIUM_ONLY, async (t) => {
  t.after(() => page.emulateMedia({ colorScheme: 'light' }));
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto(`${urlOf('deep.svg')}#zoom=f1&zoom=f2`);
  await page.locator('.flame').evaluate((flame) => flame.scrollTo(0, 0));
  const colors = Object.fromEntries((await labels()).map(({ text, color }) => [text, color]));
  assert.deepEqual([colors.f1, colors.f2], ['#e6e9ee', '#1b1f24']);
});

test('a range leads with its net change', async () => {
  await open('range.svg', 'flame', `${DATA}/gallery-leak.pftrace`, '--range=10..21');
  assert.match(
    await tab.text('#summary'),
    /^-3\d\.\d MiB live \(.* grew and is drawn, 40\.\d MiB shrank\)/,
  );
});

const graph = page.frameLocator('iframe');

async function shows(dump) {
  await graph.locator('p#summary', { hasText: `dump ${dump} of 7` }).waitFor();
  assert.equal(await page.getAttribute('[aria-current]', 'href'), `dump-${dump}.svg`);
}

test('the index opens at the last dump, steps with the arrow keys, and goes Back', async () => {
  heaplapse('flame', GALLERY, '--all', '--show-from=record_event', '-o', 'all');
  await page.goto(urlOf('all/index.html'));
  await shows(7);
  await page.keyboard.press('ArrowUp');
  await shows(6);
  await page.click('[href="dump-3.svg"]');
  await shows(3);
  await page.goBack();
  await shows(6);
});

test('after a click in the graph the keys still step, and zoom and search carry over', async () => {
  await graph.locator('#search').fill('record');
  await graph.locator('canvas').click({ position: { x: 10, y: 31 } });
  await page.keyboard.press('ArrowUp');
  await shows(5);
  assert.equal(await graph.locator('#search').evaluate(({ value }) => value), 'record');
  assert.ok(await graph.getByText('Reset zoom').evaluate(({ disabled }) => !disabled));
});

test('a narrow index has room for the graph', async (t) => {
  await resize(t, 400, 700);
  const { width, height } = await page.locator('iframe').boundingBox();
  assert.ok(width >= 399 && height > 450);
});
