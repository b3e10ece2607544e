// The dashboard, on the replay device. The tests run in order, and share one server.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { after, afterEach, test } from 'node:test';

import { DATA, folder, heaplapse, startBrowser } from './harness.js';

const APP = 'org.example.app';
const stage = spawn(
  process.env.PYTHON,
  ['-B', path.join(DATA, '../browser/stage.py'), '--interval', '500ms'],
  { stdio: ['pipe', 'pipe', 'inherit'] },
);
const lines = createInterface({ input: stage.stdout })[Symbol.asyncIterator]();
const answer = async () => JSON.parse((await lines.next()).value);
const served = await answer();
const tab = await startBrowser(served.url);
const { page } = tab;

after(async () => {
  await tab.close();
  stage.stdin.end();
  assert.deepEqual(await once(stage, 'exit'), [0, null]);
});
// Chromium logs each refusal, such as that of a half-typed duration.
const isFault = (fault) => !fault.includes('status of 400');
afterEach(() => assert.deepEqual(tab.faults.splice(0).filter(isFault), []));

function phone(...words) {
  stage.stdin.write(`${JSON.stringify(words)}\n`);
  return answer();
}

const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const names = () => tab.texts('#processes td .name .clipped');
const fill = (label, text) => page.getByLabel(label, { exact: true }).fill(text);

/** Takes the one refusal that a test has asked for out of the faults. */
function excuse(status) {
  const index = tab.faults.findIndex((fault) => fault.includes(`status of ${status}`));
  assert.notEqual(index, -1);
  tab.faults.splice(index, 1);
}

async function choose(action, name = APP) {
  await fill('Search the processes', name);
  await press(action, page.locator('#processes tbody tr').first());
}

async function downloadOf(click) {
  const [download] = await Promise.all([page.waitForEvent('download'), click()]);
  const file = path.join(folder, download.suggestedFilename());
  await download.saveAs(file);
  return file;
}

test('it shows the device, its memory, and processes to sort and search', async () => {
  await page.goto(served.url);
  await sees('#devices', 'watched');
  await sees('#pressure', '%');
  assert.equal(await tab.text('h1'), 'Replay Phone');
  assert.deepEqual(await tab.texts('#system dt'), ['Available', 'Anonymous', 'Page cache', 'Swap']);
  assert.equal((await names())[0], 'system_server');
  await press('Process');
  assert.deepEqual(await names(), (await names()).sort());
  await press('Profileable');
  assert.deepEqual(await names(), [APP, 'org.sample.maps']);
  await press('All');
  await fill('Search the processes', 'EXAMPLE');
  assert.match(
    await tab.text('#processes tbody'),
    /^org.example.app\s+profileable\s+\d+\s+\S+ MiB/,
  );
  assert.equal(await page.locator('#processes .sparkline polyline').count(), 1);
});

test('a wide font hides no button', async () => {
  const style = await page.addStyleTag({ content: '* { letter-spacing: 2px !important; }' });
  await choose('CPU flame graph');
  await press('Close');
  await style.evaluate((element) => element.remove());
});

test('a name from the device stays text', async () => {
  const name = '<img src=x onerror=alert(1)>';
  await phone('install', name);
  await phone('launch', name);
  await fill('Search the processes', '<img');
  await sees('#processes td', name);
  assert.equal(await page.locator('img').count(), 0);
});

test('settings are saved as a file that the command line takes, and loaded again', async () => {
  await choose('Profile memory');
  await page.keyboard.type('90s');
  await page.getByLabel('Java heap').uncheck();
  await page.getByLabel('Java allocations').check();
  await press('Peak');
  const options = '--no-java --duration 90s --peak --java-allocations';
  await sees('#command', `heaplapse record ${APP} ${options} --via tcp:`);
  const file = await downloadOf(() => press('Save settings'));
  assert.equal(heaplapse('config', `@${file}`), heaplapse('config', APP, ...options.split(' ')));

  await press('Close');
  await choose('Profile memory');
  await sees('#command', '--duration 1m');
  await page.setInputFiles('input[type=file]', file);
  await sees('#command', options);
  assert.equal(await page.getByLabel('Java heap').isChecked(), false);
  await page.getByLabel('Native heap').uncheck();
  await page.getByLabel('Java allocations').uncheck();
  await sees('dialog [role=alert]', 'leaves no heap for --peak');
  await press('Close');
});

test('a recording outlives its page, and Stop opens its flame graph', async () => {
  await choose('Profile memory');
  await fill('Duration', '');
  await fill('Dump interval', '8s');
  await press('Start recording');
  await sees('#job-state', 'Recording');
  await page.goto('about:blank');
  await page.goto(served.url);
  await sees('#log', 'native dump');
  await sees('#log', 'java dump');
  await sees('#job .tile', /RSS.*MiB/);
  assert.equal(await page.locator('#buffers .meter').count(), 3);
  await press('Stop');
  await page.waitForURL(/\/report\/org\.example\.app-.*\.db/);
  await page.locator('.flame canvas').waitFor();
  await tab.settle();

  const database = path.join(served.folder, path.basename(page.url().split('#')[0]));
  const graph = JSON.parse(heaplapse('flame', database, '--format', 'json'));
  assert.ok(graph.total_bytes > 0);
  assert.equal(await tab.total(), graph.total_bytes);
  assert.equal((await tab.boxColor(0.5, 1))[3], 255);
  await page.goBack();
  await sees('#job-state', 'Finished');
});

test('Cancel discards a recording', async () => {
  const before = readdirSync(served.folder);
  await choose('Profile memory');
  await fill('Duration', '');
  await press('Start recording');
  await sees('#job-state', 'Recording');
  await press('Cancel');
  await sees('#job-state', 'Cancelled');
  assert.deepEqual(readdirSync(served.folder), before);
});

test('a refusal to turn to another device stays for as long as the recording', async () => {
  const list = (serial) =>
    page.route('**/api/devices', (route) =>
      route.fulfill({ json: { devices: [{ serial, state: 'device', ready: true, model: null }] } }),
    );
  await list('second');
  await choose('Profile memory');
  await fill('Duration', '');
  await press('Start recording');
  await sees('#job-state', 'Recording');
  await page.locator('#devices button', { hasText: 'second' }).click();
  await sees('#devices [role=alert]', 'in use');
  excuse(409);
  await list('third');
  await sees('#devices', 'third');
  assert.equal(await page.locator('#devices [role=alert]').count(), 1);
  await page.unroute('**/api/devices');
  await press('Cancel');
  await sees('#job-state', 'Cancelled');
  assert.equal(await page.locator('#devices [role=alert]').count(), 0);
});

test('a failure shows its cause and its remedy', async () => {
  await choose('Profile memory', 'org.sample.music');
  await press('Start recording');
  await sees('#job-state', 'Failed');
  assert.match(await tab.text('#job [role=alert]'), /org.sample.music.*profileable.*manifest/s);
  await press('Dismiss');
  await page.locator('#job').waitFor({ state: 'hidden' });
});

test('CPU samples end as a table, if that was asked for', async () => {
  await choose('CPU flame graph');
  await press('Table');
  await sees('#command', /--no-native --no-java --cpu --duration 10s.*--format table/s);
  await press('Start recording');
  await sees('#graphs pre', /samples.*gallery::/s);
});

test('recordings are compared, downloaded and queried', async () => {
  for (const name of ['gallery-fixed.pftrace', 'gallery-leak.pftrace'])
    copyFileSync(path.join(DATA, name), path.join(served.folder, name));
  await press('Device');
  await press('Recordings');
  await page.getByLabel('Compare gallery-fixed').check();
  await page.getByLabel('Compare gallery-leak').check();
  await press('Compare');
  await sees('#graphs pre', /\+12\.5 MiB .* gallery::Analytics::record_event/);
  await page.frameLocator('iframe').locator('.legend', { hasText: 'Shrank' }).waitFor();

  const row = page.locator('#recordings tr', { hasText: 'gallery-leak' });
  const file = await downloadOf(() => row.getByRole('link', { name: 'trace' }).click());
  assert.deepEqual(readFileSync(file), readFileSync(path.join(DATA, 'gallery-leak.pftrace')));

  await row.getByRole('link', { name: 'SQL' }).click();
  await page.locator('textarea').fill('SELECT live_bytes, NULL FROM heap_dump WHERE dump = ');
  await page.keyboard.type('21');
  await page.keyboard.press('Control+Enter');
  await sees('#sql tbody', '35247472NULL');
  await page.locator('textarea').fill('SELECT nothing_such FROM heap_dump');
  await press('Run');
  await sees('#sql [role=alert]', 'No such column: nothing_such');
});

test('an unplugged device is waited for', async () => {
  await press('Device');
  await choose('Profile memory');
  await phone('unplug');
  await sees('#link', 'Waiting for the device');
  // The start fails before the typed duration is judged, and that must not wipe out its cause.
  await page.keyboard.type('45s\n');
  await sees('#command', '--duration 45s');
  await page.locator('dialog [role=alert]').waitFor();
  excuse(503);
  await press('Close');
  await phone('plug');
  await sees('#link', 'Live');
  await page.locator('#system .gap').waitFor();
});

test('a trace is opened in place of a database that is older', async () => {
  const [trace, database] = ['stale.pftrace', 'stale.db'].map((n) => path.join(served.folder, n));
  heaplapse('ingest', path.join(DATA, 'gallery-fixed.pftrace'), '-o', database);
  copyFileSync(path.join(DATA, 'gallery-leak.pftrace'), trace);
  for (const [written, opened] of [
    [1000, 'stale.pftrace'],
    [Date.now() / 1000 + 5, 'stale.db'],
  ]) {
    utimesSync(database, written, written);
    await page.goto(`${served.url}#tab=recordings`);
    await page.reload();
    const link = page.locator('tr[data-key=stale]').getByRole('link', { name: /^Report$/ });
    assert.ok((await link.getAttribute('href')).endsWith(opened));
  }
});
