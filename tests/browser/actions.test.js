// What the report says after each action of its reader, and where the focus and Back then lead.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { DATA, heaplapse, reportOf, startBrowser } from './harness.js';

heaplapse('ingest', `${DATA}/app-leak.pftrace`, '-o', 'run.db');
const report = reportOf('run.db');
const tab = await startBrowser();
const { page } = tab;
after(tab.close);

const json = (command, ...args) =>
  JSON.parse(heaplapse(command, 'run.db', '--format=json', ...args));
const headline = () => tab.text('#explorer h2');
const mebibytes = (bytes) => `${(Math.abs(bytes) / 2 ** 20).toPrecision(3)} MiB`;
const focused = () =>
  page.evaluate(() => document.activeElement.dataset.key ?? document.activeElement.id);

test('a range leads with its net change, and what shrank follows the filters', async () => {
  await tab.open(report, 'at=10..14');
  const { change_bytes: change } = json('diff', '--range=10..14');
  assert.ok((await headline()).startsWith(`−${mebibytes(change)} live`));
  assert.match(await headline(), /2\.48 MiB grew and is drawn, 40\.\d MiB shrank/);
  await tab.open(report, 'at=10..14&focus=record_event');
  assert.match(await headline(), /^\+2\.\d\d MiB live(?!.*shrank)/);
});

test('against a pinned dump, a range stands for its last dump', async () => {
  await tab.open(report, 'base=8');
  await tab.drag(await tab.dot('Native heap', 12), await tab.dot('Native heap', 19));
  const { change_bytes: change } = json('diff', '--base-dump=8', '--dump=19');
  assert.match(await headline(), new RegExp(`dump 19 .* \\+${mebibytes(change)} against dump 8`));
});

test('a search of a comparison gives the change of what vanished', async () => {
  await tab.open(report, 'base=10&search=render_album');
  assert.equal(await tab.text('#matched'), '−40.0 MiB');
});

test('a click, a pin, a search and a drag are one step of Back each', async () => {
  await tab.open(report, 'at=2');
  await tab.drag(await tab.dot('Native heap', 5));
  await tab.click('Pin as base');
  await tab.press('/');
  for (const text of ['m', 'ma', 'mai']) {
    await tab.press(text.at(-1));
    await page.waitForURL(new RegExp(`search=${text}$`));
  }
  await page.mouse.move(...(await tab.dot('Native heap', 7)));
  await page.mouse.down();
  for (const dump of [9, 12]) {
    await page.mouse.move(...(await tab.dot('Native heap', dump)));
    await page.waitForURL(new RegExp(`at=7..${dump}`));
  }
  await page.mouse.up();
  for (const view of ['at=5&base=5&search=mai', 'at=5&base=5', 'at=5', 'at=2']) {
    await page.goBack();
    assert.equal(page.url().split('#')[1], view);
  }
  await page.getByText('dump 2 of 21').waitFor();
});

test('going to Java and back keeps the dump and the base', async () => {
  await tab.open(report, 'at=12&base=8');
  const before = await headline();
  await tab.click('Java');
  await tab.click('Native');
  assert.equal(await headline(), before);
});

test('Esc in a filter applies nothing', async () => {
  await tab.open(report);
  await tab.press('f', 'F', 'o', 'Escape');
  assert.equal(await page.locator('.chips .chip').count(), 0);
  await tab.click('Filter');
});

test('Focus and Ignore on [other] split the heap', async () => {
  const totals = [];
  for (const action of ['Focus', 'Ignore']) {
    await tab.open(report, 'heap=1&group=package&search=other]');
    await page.locator('tbody tr', { hasText: '[other]' }).click();
    await tab.click(action, '#inspector');
    totals.push(await tab.total());
  }
  const java = (...args) => json('flame', '--heap=java', '--group=package', ...args).total_bytes;
  assert.deepEqual(totals, [java('--focus=\\[other]'), java() - totals[0]]);
  assert.ok(totals[0] > 0);
});

test('choosing Spike goes to the spike', async () => {
  await tab.open(report, 'tab=behaviour');
  await page.click('.groups [data-key=spike]');
  await tab.settle();
  assert.match(await headline(), /^40\.\d MiB live\s*dump (9|10|11) /);
});

test("the Java suspect's own box keeps the names of the fields", async () => {
  await tab.open(report, 'heap=1&focus=Inbox%24ThreadScreen');
  await page.focus('.flame');
  await tab.press('ArrowDown');
  for (let i = 0; i < 20 && (await tab.text('#inspector .name')) !== 'Inbox$ThreadScreen'; i++)
    await tab.press('ArrowDown');
  assert.equal(await tab.text('#inspector .name'), 'Inbox$ThreadScreen');
  assert.match(await tab.text('#inspector .path'), /\.listeners/);
});

test('a Java suspect counts its instances, on its card and in its view', async () => {
  await tab.open(report);
  const card = page.getByRole('link', { name: 'ThreadScreen' });
  assert.match(await card.innerText(), /18 instances/);
  await card.click();
  await page.locator('.chip', { hasText: 'Suspect' }).waitFor();
  await tab.click('Count');
  assert.match(await tab.text('#inspector .stats'), /^Instances\s+18\s+With all they hold\s+9,0/);
  assert.equal(await tab.text('tr.selected .column-instances'), '18');
});

test("a field's view has what that field holds, and no other object of the class", async () => {
  for (const metric of ['Live', 'Retained']) {
    await tab.open(report, 'heap=1&suspect=3');
    await tab.click(metric);
    assert.match(await tab.text('.chips'), /Inbox\.avatars/);
    const arrays = page.locator('tr', { hasText: 'int[]' }).locator('.column-instances');
    await page.fill('#search', 'int[]');
    await tab.settle();
    assert.equal(await arrays.innerText(), '200');
    assert.match(await headline(), /^3\.14 MiB/);
  }
});

test('Space plays after a click, and presses a button that Tab reached', async () => {
  await tab.open(report, 'at=1');
  await tab.click('Pin as base');
  await tab.press(' ');
  await tab.click('Pause');
  assert.match(await headline(), /against dump 1/);
  await tab.press('Shift+Tab', 'Shift+Tab', ' ');
  assert.doesNotMatch(await headline(), /against/);
});

test('the focus survives Pin, the last Next, and a button that goes', async () => {
  await tab.open(report, 'at=20&zoom=0');
  for (const [name, holder] of [
    ['Next', 'Next'],
    ['Pin as base', 'base'],
    ['Reset zoom', 'explorer'],
  ]) {
    await page.getByRole('button', { name, exact: true }).focus();
    await tab.press('Enter');
    assert.equal(await focused(), holder);
  }
});

test('the first suspect is the first Tab stop after the header', async () => {
  await tab.open(report);
  await page.focus('[data-key=theme]');
  await tab.press('Tab');
  assert.match(await tab.text(':focus'), /record_event/);
});

test('count=0 in a link is off', async () => {
  await tab.open(report, 'count=0');
  assert.equal(await tab.total(), 35_247_472);
});

test('at 1280 px the table has room for long names', async () => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await tab.open(report);
  const cut = await page
    .locator('tbody button')
    .evaluateAll((all) => all.slice(0, 3).filter((each) => each.scrollWidth > each.clientWidth));
  assert.equal(cut.length, 0);
});
