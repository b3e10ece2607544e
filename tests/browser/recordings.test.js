// Recordings that are not one calm life of one process.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { DATA, folder, heaplapse, reportOf, reportOfMade, startBrowser } from './harness.js';

const [eventful, sampled] = ['eventful', 'sampled'].map(reportOfMade);
const tab = await startBrowser();
const { page } = tab;
after(tab.close);

const MIB = 2 ** 20;
const cells = () =>
  page
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

test('hostile names stay text', async () => {
  const report = reportOfMade('hostile');
  const names = [
    '</script><script>window.injected=1</script>',
    'a;b',
    '<&">',
    '<img src=x onerror=window.injected=1>',
    'bad\ufffd\ufffd',
    '__proto__',
  ];
  await tab.open(report);
  assert.equal(await tab.text('h1'), names[0]);
  assert.deepEqual(
    (await cells()).map(([name]) => name),
    names.map((name) => `${name}libapp.so`),
  );
  assert.deepEqual(await tab.texts('.flag.mark text'), [names[3]]);
  await page.mouse.move(...(await tab.point('.flame canvas', 0.5, 30)));
  assert.ok(names.includes(await tab.text('.tooltip strong')));
  for (const view of ['tab=stacks', 'tab=behaviour', `focus=${names[3]}&search=${names[0]}`])
    await tab.open(report, view);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [
    undefined,
    0,
  ]);
});

test('each lifetime is its own series, with marks, exits and gaps', async () => {
  await tab.open(eventful);
  const pieces = (name) => page.locator(`.line[data-name="${name}"] polyline`).count();
  assert.equal(await pieces('RSS, com.example.app (10)'), 2);
  assert.equal(await pieces('Native heap, com.example.app (10)'), 3);
  assert.equal(await pieces('Native heap, com.example.app (11)'), 1);
  assert.deepEqual(await tab.texts('.gap text, .flag.mark text'), ['no connection', 'login']);
  assert.deepEqual(await tab.texts('.flag.exit text'), ['10 killed for memory']);

  assert.equal(await tab.total(), 10 * MIB);
  await page.getByLabel('Process', { exact: true }).selectOption({ label: 'com.example.app (11)' });
  await tab.settle();
  assert.equal(await tab.total(), 6 * MIB);
  await tab.drag(await tab.point('.flag.mark line', 0, 40));
  assert.equal(await tab.total(), 3 * MIB);
});

test('lost data is said on top, and at the dump that lost it', async () => {
  await tab.open(eventful, 'at=9');
  assert.equal(await tab.text('#verdict'), 'Data was lost');
  assert.match(await tab.text('#problems'), /Dump 9 is partial\. Use a larger buffer\./);
  assert.match(await tab.text('#explorer footer'), /partial/);
});

test('against a pinned base, growth is red and what vanished is blue', async () => {
  await tab.open(eventful, 'at=1');
  await tab.click('Pin as base');
  await tab.press('ArrowRight', 'ArrowRight', 'ArrowRight');
  assert.match(await tab.text('#explorer h2'), /−1\.00 MiB against dump 1/);
  const [grown, vanished] = [await tab.boxColor(0.25, 2), await tab.boxColor(0.75, 2)];
  assert.ok(grown[0] > grown[2] + 80 && vanished[2] > vanished[0] + 80, `${grown} ${vanished}`);
  assert.deepEqual((await cells()).find(([name]) => name.startsWith('vanish'))[4], '−4.00 MiB');
});

test('on one scale, a smaller dump is drawn narrower, from either edge', async () => {
  await tab.open(eventful, 'at=3&fixed_scale=1');
  assert.deepEqual([(await tab.boxColor(0.25, 2))[3], (await tab.boxColor(0.35, 2))[3]], [255, 0]);
  await tab.open(eventful, 'at=3&upward=1');
  await tab.drag(
    await tab.point('.flame canvas', 0.5, (await page.locator('.flame').boundingBox()).height - 30),
  );
  assert.equal(await tab.text('#inspector .name'), 'main');
});

test('mappings and bitmaps follow the dump', async () => {
  const report = reportOfMade('mapped');
  await tab.open(report, 'tab=smaps');
  assert.deepEqual(
    (await cells()).map(([name, size, , change]) => [name, size, change]),
    [
      ['Java heap', '8.00 MiB', '+8.00 MiB'],
      ['Native heap', '3.00 MiB', '+2.00 MiB'],
      ['Native libraries', '0 B', '−512 KiB'],
    ],
  );
  await tab.open(report, 'tab=bitmaps');
  assert.deepEqual(await cells(), [
    ['1080 × 1920', '7.91 MiB', '1', '7.91 MiB'],
    ['64 × 64', '16.0 KiB', '2', '32.0 KiB'],
  ]);
  await tab.press('ArrowLeft');
  assert.deepEqual(await cells(), [['64 × 64', '16.0 KiB', '1', '16.0 KiB']]);
});

test('a drag on the map of samples draws that time, and with Shift compares against it', async () => {
  await tab.open(sampled, 'heap=1');
  assert.equal(await tab.total(), 1040);
  const cell = (second, row) => tab.point('#samples .heat-map', (second + 0.5) / 11, 4 * row + 2);
  await tab.drag(await cell(2, 5), await cell(3, 9));
  const graph = heaplapse(
    'flame',
    'sampled.db',
    '--metric=samples',
    '--range=2100ms..3200ms',
    '--format=json',
  );
  assert.equal(await tab.total(), 114);
  assert.equal(JSON.parse(graph).total_count, 114);

  await page.keyboard.down('Shift');
  await tab.drag(await cell(5, 1), await cell(5, 9));
  await page.keyboard.up('Shift');
  assert.match(await tab.text('#explorer h2'), /\+96 against 5\.02 s – 5\.2 s/);
});

test('the map of samples marks the seconds in which some were dropped', async () => {
  await tab.open(sampled, 'heap=1');
  assert.equal(await tab.text('#verdict'), 'Samples were lost');
  const marked = await page.locator('#samples canvas >> nth=0').evaluate((canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 201, canvas.width, 1);
    const alpha = (second) => data[4 * Math.floor(((second + 0.5) / 11) * canvas.width) + 3];
    return [...Array(11).keys()].filter(alpha);
  });
  assert.deepEqual(marked, [7]);
  await page.mouse.move(...(await tab.point('#samples .heat-map', 7.5 / 11, 20)));
  assert.match(await tab.text('.tooltip'), /1,200 records dropped/);
});

test('samples are chosen by process and by thread', async () => {
  await tab.open(sampled, 'heap=1');
  for (const [menu, label, total] of [
    ['Process', 'surfaceflinger (20)', 40],
    ['Process', 'com.example.app (10)', 1000],
    ['Thread', 'worker (501): 200', 200],
  ]) {
    await page.getByLabel(menu, { exact: true }).selectOption({ label });
    await tab.settle();
    assert.equal(await tab.total(), total);
  }
});

test('threads are listed with their samples, the busiest first', async () => {
  await tab.open(sampled, 'heap=1');
  assert.deepEqual(await tab.texts('select[aria-label=Thread] option'), [
    'All threads',
    'ui (502): 800',
    'worker (501): 200',
    'vsync (503): 40',
  ]);
});

test('steps through samples stop at the end of the recording, and one is "1 sample"', async () => {
  await tab.open(sampled, 'heap=1&at=5000..8000');
  await tab.press('ArrowRight', 'ArrowRight');
  assert.equal(await tab.text('#explorer h2 small'), '7 s – 10 s');
  await tab.open(sampled, 'heap=1&at=5..15');
  assert.match(await tab.text('#explorer h2'), /^1 sample(?!s)/);
  const table = heaplapse('flame', 'sampled.db', '--metric=samples', '--range=5ms..15ms');
  assert.match(table, />1 sample · /);
});

test('notes keep the case of names, and close on Esc or a click outside', async () => {
  await tab.open(eventful, 'search=grow');
  assert.deepEqual(await tab.texts('#notes li'), [
    'com.example.app was started. ',
    'One clock was missing. ',
  ]);
  for (const close of [() => tab.press('Escape'), () => page.click('h1')]) {
    await page.click('#notes summary');
    assert.equal(await page.locator('#notes[open]').count(), 1);
    await close();
    assert.equal(await page.locator('#notes[open]').count(), 0);
  }
  assert.equal(await page.inputValue('#search'), 'grow');
});

test('a selected box is brought into a small window', async (t) => {
  const size = page.viewportSize();
  t.after(() => page.setViewportSize(size).then(() => page.evaluate(() => scrollTo(0, 0))));
  await page.setViewportSize({ width: 1280, height: 720 });
  await tab.open(reportOfMade('deepening'), `focus=f250&frame=${(249).toString(36)}`);
  const name = await tab.text('#inspector .name');
  const seen = [];
  const { y: top } = await page.locator('.flame').boundingBox();
  for (let y = top + 10; y < 720; y += 21) {
    await page.mouse.move(300, y);
    seen.push(await page.textContent('.tooltip strong'));
  }
  assert.ok(seen.includes(name), `${name} is not among ${seen}`);
});

test('a range of dumps leads to what its process ran meanwhile', async () => {
  await tab.open(sampled, 'at=3..6');
  await tab.click('What ran');
  assert.match(await tab.text('#explorer h2'), /^300 samples\s*2 s – 5 s/);
  await tab.open(sampled);
  await tab.click('What ran');
  assert.match(await tab.text('#explorer h2'), /^100 samples\s*9 s – 10 s/);
});

test('a profile without times has a flame graph and no timeline', async () => {
  await tab.open(reportOfMade('untimed'));
  await tab.press('ArrowLeft', ' ', 'Home', '[');
  assert.equal(await tab.total(), 1040);
  assert.equal(
    await page.locator('#timeline:visible, #samples:visible, #findings:visible').count(),
    0,
  );
});

test('a step keeps the scroll, and the rows out of sight follow', async () => {
  const report = reportOfMade('deepening');
  const rows = (count) => page.locator(`.flame > div[style="height: ${21 * count}px;"]`).waitFor();
  const topRow = async () => {
    await page.mouse.move(0, 0);
    await page.mouse.move(...(await tab.point('.flame', 0.5, 10)));
    return tab.text('.tooltip strong');
  };
  for (const view of ['', 'upward=1']) {
    await tab.open(report, `at=1&${view}`);
    await rows(21);
    await tab.press('ArrowRight');
    await rows(201);
    await page.locator('.flame').evaluate((flame) => flame.scrollTo(0, 21 * 50));
    await tab.settle();
    const before = await topRow();
    assert.equal(before, view ? 'f150' : 'f50');
    await tab.press('ArrowRight');
    assert.equal(await topRow(), before);
    await rows(301);
    assert.equal(await topRow(), before);
  }
});

test('rows that are not laid out yet are not counted, and keys still reach them', async () => {
  const zoom = Array.from({ length: 150 }, (_, frame) => frame.toString(36)).join('.');
  await tab.open(reportOfMade('deepening'), `at=2&zoom=${zoom}`);
  await page.locator('.flame').evaluate((flame) => flame.scrollTo(0, 0));
  await tab.settle();
  const note = await page.locator('.flame').evaluate((flame) => {
    const press = (key) =>
      flame.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
    press('ArrowRight');
    const { textContent } = document.querySelector('.beyond.below');
    press('ArrowDown');
    return textContent;
  });
  await tab.settle();
  assert.equal(note, '↓ more');
  assert.equal(await tab.text('#inspector .name'), 'f151');
  await page.getByText(/^↓ \d+ more$/).waitFor();
});

test('a name that the app shares with the system counts as whichever holds the memory', async () => {
  const report = reportOfMade('namesakes');
  const colors = [];
  for (const at of [1, 2]) {
    await tab.open(report, `at=${at}`);
    assert.equal((await tab.text('tbody')).includes('work'), at === 2);
    colors.push(await tab.boxColor(0.5, 3));
    await tab.open(report, `at=${at}&inverted=1`);
    assert.deepEqual(await tab.boxColor(0.5, 1), colors.at(-1));
  }
  assert.notDeepEqual(...colors);
});

test("a suspect's view has its own stacks, and not all of its function's", async () => {
  await tab.open(reportOfMade('shared_helper'));
  const card = page.locator('#findings > .findings a');
  assert.match(await card.innerText(), /^copy.*\+11\.0 MiB/s);
  await card.click();
  await page.locator('.chip', { hasText: 'Suspect' }).waitFor();
  assert.equal(await tab.total(), 12 * MIB);
  assert.match(await tab.text('#inspector .stats'), /Against dump 1\s+\+11\.0 MiB/);
  await tab.click('Remove Suspect copy');
  assert.equal(await tab.total(), 52 * MIB);
});

test('the time that a script waits is neither heat, nor CPU time, nor code', async () => {
  const node = (id, functionName, children) => ({ id, callFrame: { functionName }, children });
  const samples = [2, 2, ...Array(96).fill(3), 4, 2];
  const profile = {
    nodes: [node(1, '(root)', [2, 3, 4]), node(2, 'work'), node(3, '(idle)'), node(4, '(program)')],
    samples,
    timeDeltas: samples.map(() => 10_000),
  };
  writeFileSync(`${folder}/sleepy.cpuprofile`, JSON.stringify(profile));
  const report = reportOf('sleepy.cpuprofile');
  await tab.open(report, 'heap=1');
  assert.equal(await tab.total(), 40_000);
  await tab.open(report, 'at=100..900');
  assert.equal(await tab.total(), 0);
  await tab.open(report);
  const [[red, , blue], [appRed, , appBlue]] = [
    await tab.boxColor(0.2, 1),
    await tab.boxColor(0.6, 1),
  ];
  assert.ok(blue > red && appRed > appBlue);
});

test('a recording without heaps says so, and still shows its RSS', async () => {
  await tab.open(reportOfMade('heapless'));
  assert.match(await tab.text('body'), /no heap dumps/);
  assert.equal(await page.locator('.line[data-name=RSS] polyline').count(), 1);
});

test('--source shows the lines around the site, from a parent folder too', async () => {
  const bundle = `${DATA}/gallery-bundle.tar`;
  const { nodes } = JSON.parse(heaplapse('flame', bundle, '--format=json'));
  const line = nodes.find(({ name }) => name.endsWith('record_event')).line_number;
  mkdirSync(`${folder}/src/app`, { recursive: true });
  writeFileSync(
    `${folder}/src/app/gallery.cc`,
    Array.from({ length: 200 }, (_, i) => `  <b>${i + 1}\r\n`).join(''),
  );
  await tab.open(reportOf(bundle, '--source', 'src'));
  assert.deepEqual(await tab.texts('.source mark'), [`<b>${line}\n`]);
  assert.equal(await page.locator('.source [data-line]').count(), 9);
});

test('dead objects lead the page, each with every holder', async () => {
  await tab.open(reportOf(`${DATA}/screens-leak.pftrace`));
  assert.deepEqual(await tab.texts('#dead .leaks > .leak .holders'), [
    'held by Session.lastScreen',
    'held by Prefetcher.pending and Tracker.screen',
    'held by Scheduler.last',
  ]);
  await page.click('#dead .leak >> nth=1');
  assert.deepEqual(await tab.texts('#dead .leak[open] .suspect code'), [
    'Prefetcher.pending',
    'element',
    'DetailActivity$1.this$0',
    'Tracker.screen',
  ]);
  await tab.open(eventful);
  assert.ok(await page.isHidden('#dead'));
});
