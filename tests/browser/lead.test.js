// What a report opens with. Each answer must be on the first screen of a small laptop.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { DATA, heaplapse, reportOf, reportOfMade, startBrowser } from './harness.js';

const tab = await startBrowser();
const { page } = tab;
await page.setViewportSize({ width: 1280, height: 720 });
after(tab.close);

const inSight = (selector) =>
  page
    .locator(selector)
    .evaluateAll((all) =>
      all
        .filter(
          (each) => each.checkVisibility() && each.getBoundingClientRect().bottom < innerHeight,
        )
        .map((each) => each.innerText.replace(/\s+/g, ' ')),
    );

test('the largest owner stands beside the dead objects', async () => {
  await tab.open(reportOf(`${DATA}/screens-leak.pftrace`));
  assert.equal((await inSight('#owners li'))[0], 'Library.covers 6.00 MiB');
  assert.equal((await inSight('#dead .holders')).length, 3);
});

test('an OutOfMemoryError comes first', async () => {
  await tab.open(reportOfMade('out_of_memory'));
  assert.match(
    (await inSight('#shortages > p'))[0],
    /OutOfMemoryError. It asked for 24.0 MiB, with 512 KiB free/,
  );
  assert.deepEqual(await inSight('#shortages .stack li'), ['app.Decoder.decode', 'app.Feed.load']);
  assert.equal((await inSight('#shortages .owners li')).at(-1), 'Feed.pages +4.00 MiB');
});

test('two builds lead with what changed, in both heaps', async () => {
  await tab.open(reportOf(`${DATA}/app-leak.pftrace`, '--baseline', `${DATA}/app-fixed.pftrace`));
  assert.match(
    (await inSight('#changes [data-heap=java] li'))[0],
    /^Inbox\$Message.body \+3\.\d\d MiB/,
  );
  assert.equal(
    (await inSight('#changes [data-heap=native] li'))[0],
    'gallery::Analytics::record_event +12.5 MiB',
  );
  await tab.click('Native heap', '#changes');
  await page.mouse.move(...(await tab.point('#changes canvas', 0.5, 10)));
  assert.match(await tab.text('.tooltip'), /\+12\.\d MiB/);
});

test('dead objects are new, gone or known', async () => {
  const [screens, other] = [`${DATA}/screens-leak.pftrace`, 'with_values.db'];
  reportOfMade('with_values');
  await tab.open(reportOf(other, '--baseline', screens));
  assert.deepEqual((await inSight('#changes ul li')).slice(0, 2), [
    'New Chat held by Bus.listeners',
    'Gone MainActivity held by Session.lastScreen',
  ]);
});

test('the breakdown is stacked, and the part that grows is named', async () => {
  await tab.open(reportOfMade('broken_down'));
  assert.deepEqual(await tab.texts('#breakdown .legend > span'), [
    'Java',
    'Native',
    'Graphics',
    'Code',
    'Stack',
    'The rest',
  ]);
  assert.match(await tab.text('#breakdown .caption'), /138 MiB at the end.* explains 11.0 MiB/);
  assert.match(await tab.text('#findings'), /The process's graphics\s+Look for hardware/);
});

test('a history is drawn over its builds', async () => {
  for (const name of ['fixed', 'leak'])
    heaplapse('check', `${DATA}/gallery-${name}.pftrace`, '--history=runs.db', `--label=<${name}>`);
  await tab.open(reportOf('runs.db'));
  const card = page.locator('.card', {
    has: page.getByRole('heading', { name: 'native lasting' }),
  });
  assert.equal(await card.locator('circle').count(), 2);
  assert.match(await card.locator('.growth').innerText(), /^\+\d/);
  await card.locator('circle').last().hover();
  assert.equal(await tab.text('.tooltip strong'), '<leak>');
});
