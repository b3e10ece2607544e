// The SVG that `flame` writes, and the index of `flame --all`.

import assert from 'node:assert/strict';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { DATA, folder, heaplapse, startBrowser } from './harness.js';

const GALLERY = path.join(DATA, 'gallery-bundle.tar');
const tab = await startBrowser();
const { page } = tab;
after(tab.close);
afterEach(() => assert.deepEqual(tab.faults.splice(0), []));

const urlOf = (name) => pathToFileURL(path.join(folder, name)).href;
const shapeOf = (name) => page.locator('#boxes g', { hasText: name }).locator('rect').first();
const widthOf = async (name) => Number(await shapeOf(name).getAttribute('width'));

// Playwright's own pointer and keyboard actions expect an HTML document.
async function pointAt(name) {
  const { x, y } = await shapeOf(name).evaluate((shape) => shape.getBoundingClientRect().toJSON());
  await page.mouse.move(x + 5, y + 5);
  return [x + 5, y + 5];
}

test('a click zooms, and Escape goes back', async () => {
  heaplapse('flame', GALLERY, '-o', 'heap.svg');
  await page.goto(urlOf('heap.svg'));
  const [full, before] = [await widthOf('all'), await widthOf('record_event')];
  assert.ok(before < full / 4);
  await page.mouse.click(...(await pointAt('record_event')));
  assert.ok(Math.abs((await widthOf('record_event')) - full) < 1);
  assert.equal(await shapeOf('FontStore').count(), 0);
  await page.keyboard.press('Escape');
  assert.equal(await widthOf('record_event'), before);
});

test('search marks what matches, and its share is that of --focus', async () => {
  const pattern = 'App::(run|on_scroll)|sqlite3Malloc';
  const focused = JSON.parse(heaplapse('flame', GALLERY, '--focus', pattern, '--format', 'json'));
  await page.keyboard.press('/');
  await page.keyboard.insertText(pattern);
  const share = ((100 * focused.total_bytes) / focused.unfiltered_bytes).toFixed(1);
  assert.match(await page.textContent('#matched'), new RegExp(`^Matched [\\d.]+ MiB, ${share}%$`));
  assert.equal(await page.locator('.match', { hasText: 'App::' }).count(), 2);
  await page.keyboard.insertText('(');
  assert.equal(await page.textContent('#matched'), 'No match');
});

test('a tooltip has the full name, the source line and the figures', async () => {
  await pointAt('record_event');
  assert.match(
    await page.textContent('#tip'),
    /^gallery::Analytics::record_event\(int\)gallery\.cc:\d+ · galleryTotal 3\.75 MiB, 15\.1%\nSelf 0 B/,
  );
});

test('a diff keeps a width for what vanished', async () => {
  const trace = path.join(DATA, 'gallery-leak.pftrace');
  heaplapse('diff', trace, '--base-dump', 'peak', '-o', 'diff.svg');
  await page.goto(urlOf('diff.svg'));
  assert.ok((await widthOf('render_album')) > (await widthOf('all')) / 2);
  await pointAt('render_album');
  assert.match(await page.textContent('#tip'), /Total -40\.0 MiB, from 40\.0 MiB to 0 B/);
});

test('the index opens at the last dump, and steps with the arrow keys', async () => {
  heaplapse('flame', GALLERY, '--all', '-o', 'all');
  await page.goto(urlOf('all/index.html'));
  const summary = page.frameLocator('iframe').locator('#summary');
  await summary.filter({ hasText: 'dump 7 of 7' }).waitFor();
  await page.keyboard.press('ArrowUp');
  await summary.filter({ hasText: 'dump 6 of 7' }).waitFor();
  assert.equal(await page.getAttribute('[aria-current]', 'href'), 'dump-6.svg');
});
