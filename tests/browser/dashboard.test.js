// The dashboard, on the replay device. The tests run in order, and share one server.

import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { CHROMIUM_ONLY, folder, heaplapse } from './harness.js';
import { APP, startDashboard } from './stage.js';

const { served, tab, page, press, sees, fill, phone, choose } = await startDashboard();
const names = () => tab.texts('#processes td .name .clipped');

async function recordUntilStopped() {
  await choose('Profile memory');
  await fill('Duration', '');
  await press('Start recording');
  await sees('#job-state', 'Recording');
}

async function discard() {
  await press('Cancel…');
  await press('Delete it');
  await sees('#job-state', 'Cancelled');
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
  await page.locator('#processes .sparkline polyline').waitFor({ state: 'attached' });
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

test(
  'settings are saved as a file that the command line takes, and loaded again',
  CHROMIUM_ONLY,
  async () => {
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
  },
);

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

test('a click on a process shows what its memory consists of', async () => {
  await fill('Search the processes', APP);
  await page.locator('#processes tbody tr td').first().click();
  await sees('#breakdown .legend', 'Graphics 48.0 MiB');
  await press('Close the breakdown');
  assert.ok(await page.isHidden('#breakdown'));
});

test('Cancel asks first, and a recording that runs is listed as that and cannot be opened', async () => {
  const before = readdirSync(served.folder);
  await recordUntilStopped();
  await page.getByRole('button', { name: 'Cancel…' }).dblclick();
  await page.keyboard.press('Enter');
  await page.keyboard.press('Escape');
  await sees('#recent a:not([href])', 'Still recording');
  await press('Recordings');
  const row = page.locator('#recordings tr', { hasText: 'Still recording' });
  assert.deepEqual(await row.getByRole('link').allInnerTexts(), ['trace']);
  const name = await row.getByRole('link').getAttribute('download');
  assert.match(await (await fetch(`${served.url}report/${name}`)).text(), /is still recording/);
  await press('Device');
  assert.equal(await tab.text('#job-state'), 'Recording');
  await discard();
  assert.deepEqual(readdirSync(served.folder), before);
});

test('a file that holds no settings changes nothing, and what cannot be loaded is not saved', async () => {
  await choose('Profile memory');
  await fill('Duration', '77s');
  for (const text of ['', '{\n"name": "notes"\n}\n', '\x89PNG\r\n\x1a\n\0\0', '--no-such']) {
    const file = path.join(folder, `other-${text.length}.txt`);
    writeFileSync(file, text);
    await page.setInputFiles('input[type=file]', file);
    await sees('dialog [role=alert]', `Nothing was loaded from ${path.basename(file)}`);
    assert.equal(await page.getByLabel('Duration').inputValue(), '77s');
  }
  await fill('Duration', 'soon');
  await press('Save settings');
  await sees('dialog [role=alert]', /Nothing was saved.*soon/);
  await press('Close');
});

test('an option that a remedy names can be typed, and an interval shows only if it is used', async () => {
  await choose('Profile memory');
  await sees('dialog', 'for the native heap and the Java heap');
  await fill('More options', '--sampling 16KiB --java-interval="20s"');
  await sees('#command', /--sampling 16KiB/);
  await sees('#command', /--java-interval 20s/);
  await sees('dialog span', /^for the native heap$/);
  await press('Peak');
  assert.equal(await page.getByLabel('Dump interval').isVisible(), false);
  await press('Close');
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
  await sees('#hot-spots pre', /samples.*gallery::/s);
});

test('CPU settings in the memory dialog do not become its own', async () => {
  await press('Device');
  await choose('Profile memory');
  await page.setInputFiles('input[type=file]', {
    name: 'cpu.args',
    mimeType: 'text/plain',
    buffer: Buffer.from('--cpu\n--no-java\n--no-native\n'),
  });
  await sees('#profile-title', 'CPU flame graph');
  await press('Start recording');
  await sees('#job-state', 'Recording');
  await discard();
  await choose('Profile memory');
  assert.equal(await tab.text('#profile-title'), 'Profile memory');
  await press('Close');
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
  await press('Close');
  await phone('plug');
  await sees('#link', 'Live');
  await page.locator('#system .gap').waitFor();
});

test('an action that fails says so, and Ctrl-C ends the card of a recording', async () => {
  await recordUntilStopped();
  await page.route('**/api/job/stop', (route) => route.abort());
  await press('Stop');
  await sees('#job [role=alert]', 'Could not stop it');
  await phone('interrupt');
  await sees('#job-state', 'Ended');
  assert.equal(await page.locator('#job .tools button').count(), 0);
  await page.waitForFunction(() => !document.title.includes('Recording'));
});
