// The recordings in the dashboard's folder. The tests run in order, and share one server.

import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { CHROMIUM_ONLY, DATA, folder, heaplapse, made } from './harness.js';
import { startDashboard } from './stage.js';

const { served, tab, page, press, sees } = await startDashboard();
const placeFor = (name) => path.join(served.folder, name);
const row = (name) => page.locator(`#recordings tr[data-key="${name}"]`);
const follow = (name, link) => row(name).getByRole('link', { name: link, exact: true }).click();
const list = () => page.goto(`${served.url}#tab=recordings`);

const leak = readFileSync(path.join(DATA, 'gallery-leak.pftrace'));
writeFileSync(placeFor('leak.pftrace'), leak);
writeFileSync(placeFor('cut.pftrace'), leak.subarray(0, leak.length / 2));
copyFileSync(path.join(folder, made('eventful')), placeFor('eventful.db'));
copyFileSync(path.join(DATA, 'gallery-fixed.pftrace'), placeFor('fixed.pftrace'));
utimesSync(placeFor('fixed.pftrace'), 5000, 5000);

test('a recording that lost data or was cut off is marked, and its table warns', async () => {
  await list();
  await row('cut').getByText('Data was lost').waitFor();
  await row('eventful').getByText('Data was lost').waitFor();
  assert.equal(await row('leak').locator('.tag').count(), 0);
  await follow('cut', 'Table');
  await sees('#hot-spots pre', 'gallery::');
  const { problems } = JSON.parse(heaplapse('info', placeFor('cut.pftrace'), '--format=json'));
  assert.ok((await tab.texts('#hot-spots [role=alert]'))[0].includes(problems[0].cause.slice(1)));
});

test('each lifetime of a restarted process has its table', async () => {
  await follow('eventful', 'Table');
  await sees('#hot-spots pre', /pid 10\).*10\.0 MiB/s);
  await page.getByLabel('Process', { exact: true }).selectOption('11');
  await sees('#hot-spots pre', /pid 11\).*6\.00 MiB/s);
});

test('the table offers the heaps that were recorded, Java allocations among them', async () => {
  copyFileSync(path.join(folder, made('allocating')), placeFor('allocating.db'));
  await follow('allocating', 'Table');
  await press('Java allocations');
  await sees('#hot-spots pre', /3\.00 MiB allocated.*Cart\.add/s);
  assert.deepEqual(await tab.texts('#hot-spots .segmented button'), [
    'Native heap',
    'Java allocations',
  ]);
});

test(
  'a file is downloaded, and SQL takes the command that its advice names',
  CHROMIUM_ONLY,
  async () => {
    const [download] = await Promise.all([page.waitForEvent('download'), follow('leak', 'trace')]);
    assert.deepEqual(readFileSync(await download.path()), leak);
    await follow('leak', 'SQL');
    await page.locator('textarea').fill('SELECT live_bytes, NULL FROM heap_dump WHERE dump = ');
    await page.keyboard.type('21');
    await page.keyboard.press('Control+Enter');
    await sees('#sql tbody', '35247472NULL');
    await page.locator('textarea').fill('SELECT * FROM nothing_such');
    await press('Run');
    await sees('#sql [role=alert]', /No such table: nothing_such.*\.tables/s);
    await page.locator('textarea').fill('.tables');
    await press('Run');
    await sees('#sql pre', 'heap_dump');
  },
);

test("a report opens in the dashboard's theme, and leads back", async () => {
  await press('Use the dark theme');
  await row('leak').locator('a[href$="theme=dark"]').waitFor();
  await follow('leak', 'Report');
  await page.locator('.flame canvas').waitFor();
  assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
  await page.getByRole('link', { name: 'Dashboard' }).click();
  await row('leak').waitFor();
  await press('Use the light theme');
});

test('files that only share a name get a row each', async () => {
  heaplapse('ingest', placeFor('fixed.pftrace'), '-o', placeFor('leak.db'));
  utimesSync(placeFor('leak.db'), 1000, 1000);
  writeFileSync(placeFor('leak.folded'), 'main;work 3\n');
  const inputOf = (name) => row(name).getByRole('link', { name: 'SQL' }).getAttribute('href');
  for (const name of ['leak.db', 'leak.folded', 'leak.pftrace'])
    assert.ok((await inputOf(name)).endsWith(name));

  heaplapse('ingest', placeFor('leak.pftrace'), '-o', placeFor('leak.db'));
  await row('leak.db').waitFor({ state: 'detached' });
  assert.ok((await inputOf('leak.pftrace')).endsWith('leak.db'));
});

test('under ten recordings in a small window, a table opens in sight', async () => {
  for (let i = 0; i < 10; i++) writeFileSync(placeFor(`many-${i}.folded`), 'main;work 3\n');
  await page.setViewportSize({ width: 1280, height: 480 });
  await sees('#recordings .pager', '1–10');
  await page.locator('#recordings tr').last().getByRole('link', { name: 'Table' }).click();
  await sees('#hot-spots pre', 'work');
  const { y, height } = await page.locator('#hot-spots pre').boundingBox();
  assert.ok(y > 0 && y + height < 480);
});

test('a folder that is gone has no list', async () => {
  await list();
  renameSync(served.folder, `${served.folder}-moved`);
  await sees('#recordings [role=alert]', 'Cannot read');
  assert.equal(await page.locator('#recordings tr').count(), 0);
});
