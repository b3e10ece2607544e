// The object browser, as `serve FILE` opens it. The tests run in order, and share one server.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { after, afterEach, test } from 'node:test';

import { folder, made, startBrowser } from './harness.js';

const name = made('with_values');
copyFileSync(path.join(folder, name), path.join(folder, 'other.db'));
const server = spawn(path.join(process.env.HEAPLAPSE_BUILD, 'heaplapse'), ['serve', name], {
  cwd: folder,
  env: { HOME: folder },
  stdio: ['ignore', 'pipe', 'ignore'],
});
const [url] = await once(createInterface({ input: server.stdout }), 'line');
const tab = await startBrowser(url);
const { page } = tab;
after(async () => {
  await tab.close();
  server.kill('SIGINT');
  assert.deepEqual(await once(server, 'exit'), [0, null]);
});
afterEach(() => assert.deepEqual(tab.faults, []));

const follow = (link, within = '#objects') =>
  page.locator(within).getByRole('link', { name: link, exact: true }).first().click();
const shows = (subject) => page.locator('h3.subject', { hasText: subject }).waitFor();
const rows = (section) =>
  page
    .locator(`#${section} tr`)
    .evaluateAll((all) =>
      all.map(({ cells }) => `${cells[0].innerText} ${cells[1].innerText.replace(/ #\d+/, '')}`),
    );

test('a class leads to its instances, and one of those to its values', async () => {
  await page.goto(url);
  assert.match(
    await page.locator('.owners li').first().innerText(),
    /^(Chat|Home)\s+99.9 KiB|100 KiB/,
  );
  await page.getByLabel('Filter classes').fill('app.user');
  await follow('app.User');
  await follow('User');
  await shows('app.User');
  assert.deepEqual((await rows('members')).slice(0, 3), [
    'name String<img src=x onerror=window.injected=1>',
    'face Bitmap',
    'age 41',
  ]);
  assert.deepEqual(await rows('path'), ['root class Session', 'user User']);
  assert.deepEqual(await rows('referrers'), ['user class Session']);
  assert.deepEqual(await rows('dominated'), [
    '1 × String<img src=x onerror=window.injected=1>',
    '1 × Bitmap',
  ]);
});

test('a bitmap is a picture, and Back retraces each step', async () => {
  await follow('Bitmap', '#members');
  const pixels = await page
    .locator('.picture')
    .evaluate((canvas) => [...canvas.getContext('2d').getImageData(0, 0, 2, 1).data]);
  assert.deepEqual(pixels, [255, 0, 0, 255, 0, 0, 255, 128]);
  await page.goBack();
  await shows('app.User');
  await page.goBack();
  await page.goBack();
  assert.equal(await page.getByLabel('Filter classes').inputValue(), 'app.user');
});

test('the treemap zooms, and marks what is dead', async () => {
  await follow('Treemap');
  for (const step of ['class Bus', 'Bus']) {
    await page
      .locator('.treemap > .area > a', { hasText: step })
      .first()
      .click({ position: { x: 8, y: 8 } });
    await page.locator('.trail a', { hasText: new RegExp(`^${step}$`) }).waitFor();
  }
  assert.equal(
    await page.locator('.area > a').first().innerText(),
    'Bus.listeners: Chat (dead) 100 KiB',
  );
  await follow('The heap');
  await page.locator('.treemap > .area > a', { hasText: 'class ActivityThread' }).waitFor();
});

test('it serves that file alone, and says what an address lacks', async () => {
  for (const route of ['files/other.db', 'api/files', 'api/monitor', 'api/objects/other.db'])
    assert.equal((await fetch(url + route)).status, 404, route);
  const { error } = await (await fetch(`${url}api/objects/${name}?object=99999`)).json();
  assert.equal(error.cause, 'this dump has no object 99999');
});
