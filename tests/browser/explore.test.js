// Exploring a real recording, as a reader would.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';

import { CHROMIUM_ONLY, DATA, folder, heaplapse, reportOf, startBrowser } from './harness.js';

heaplapse('ingest', `${DATA}/app-leak.pftrace`, '-o', 'run.db');
const report = reportOf('run.db');
const tab = await startBrowser();
const { page } = tab;
after(tab.close);

const LEAK = 'gallery::Analytics::record_event';
const flame = (...args) => JSON.parse(heaplapse('flame', 'run.db', '--format', 'json', ...args));
const span = () => tab.text('#explorer h2 small');
const selected = () => tab.text('#inspector .name');

test('opens on the app, the verdict and the last native dump', async () => {
  await tab.open(report);
  assert.equal(await tab.text('h1'), 'org.example.app');
  assert.equal(await tab.text('#verdict'), 'Data is whole');
  assert.deepEqual(await tab.texts('#timeline .legend > span'), [
    'RSS',
    'Native heap',
    'Java heap',
  ]);
  assert.equal(await tab.total(), 35_247_472);
  assert.equal((await tab.boxColor(0.5, 1))[3], 255);
});

test('every total equals that of the command line which the page gives for it', async () => {
  for (const view of [
    'at=10',
    'at=5..14',
    'metric=allocated&count=1&at=0..3',
    'heap=1&at=2',
    'heap=1&metric=retained&focus=Inbox%24ThreadScreen',
    'focus=Catalog&hide=%5Esqlite&inverted=1&metric=allocated',
    'ignore=FontStore&group=library&base=2',
    'show_from=%5Egallery::T&raw=1',
  ]) {
    await tab.open(report, view);
    await tab.press('?');
    const command = await tab.text('#command');
    await tab.press('Escape');
    const graph = JSON.parse(
      execFileSync('sh', ['-c', `"$HEAPLAPSE_BUILD"/${command} --format json`], {
        cwd: folder,
        stdio: 'pipe',
        maxBuffer: 2 ** 28,
      }),
    );
    const total = graph.total_bytes ?? graph.total_count;
    assert.ok(total > 0, command);
    assert.equal(await tab.total(), total, command);
  }
});

test('every box equals that of flame, top-down and bottom-up', async () => {
  await tab.open(report);
  for (const [view, ...args] of [
    ['at=3..10', '--range=3..10'],
    ['metric=allocated&inverted=1', '--metric=allocated', '--inverted'],
    [
      'heap=1&metric=retained&inverted=1&focus=Inbox',
      '--metric=retained',
      '--inverted',
      '--focus=Inbox',
    ],
  ]) {
    const boxes = await page.evaluate(async (fragment) => {
      const [{ loadReport }, { sceneBuilder }, { parseView }] = await Promise.all(
        ['report', 'scene', 'view'].map((name) => import(`#report/web/model/${name}.js`)),
      );
      const { branches, tree } = sceneBuilder(await loadReport())(parseView(fragment));
      const list = (branch) => [
        `${branch.depth} ${tree.plan.labels[tree.label[branch.node]] ?? 'all'} ${branch.now}`,
        ...branches.childrenOf(branch).flatMap(list),
      ];
      return list(branches.root);
    }, view);
    assert.deepEqual(
      boxes,
      flame(...args).nodes.map((node) => `${node.depth} ${node.name} ${node.total_bytes}`),
    );
  }
});

test('a click chooses a dump, a drag a range, and a dot its heap', async () => {
  await tab.open(report);
  await tab.drag(await tab.dot('Native heap', 10));
  assert.equal(await tab.total(), flame('--dump=10').total_bytes);
  await tab.drag(await tab.dot('Native heap', 18), await tab.dot('Native heap', 13));
  assert.match(await span(), /^dumps 13–18/);
  await tab.drag(await tab.dot('Java heap', 4));
  assert.equal(await tab.total(), flame('--heap=java', '--dump=4').total_bytes);
});

test('keys step, stop at the ends, and make a range', async () => {
  await tab.open(report);
  await tab.press('ArrowRight', 'ArrowLeft', 'ArrowLeft');
  assert.match(await span(), /^dump 19 of 21/);
  await tab.press('[', '[', 'ArrowRight');
  assert.match(await span(), /^dumps 18–20/);
  await tab.press('Home', 'ArrowLeft', ']', ']');
  assert.match(await span(), /^dump 3 of 21/);
});

test('the first key of a frame is drawn at once, and the rest together', async () => {
  await tab.open(report);
  const shown = await page.evaluate(() =>
    [1, 2, 3].map(() => {
      dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft' }));
      return document.querySelector('#explorer h2').textContent.match(/dump (\d+)/)[1];
    }),
  );
  assert.deepEqual(shown, ['20', '20', '20']);
  await tab.settle();
  assert.match(await span(), /^dump 18 of 21/);
});

test('play runs to the last dump and stops', async () => {
  await tab.open(report, 'at=20');
  await tab.click('Play');
  await page.getByText('dump 21 of 21').waitFor();
  await page.getByRole('button', { name: 'Play' }).waitFor();
});

test('the view is kept in the URL, and Back undoes a step', async () => {
  await tab.open(report, 'at=7');
  await tab.click('Allocated');
  await tab.click('Use the dark theme');
  await page.waitForURL(/#metric=allocated&at=7&theme=dark$/);
  await page.reload();
  await tab.settle();
  assert.equal(await tab.total(), flame('--dump=7', '--metric=allocated').total_bytes);
  assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
  await page.goBack();
  await page.locator('#explorer h2', { hasText: 'live' }).waitFor();
});

test('a URL that makes no sense shows the defaults', async () => {
  await tab.open(
    report,
    'heap=9&metric=x&at=1e9..-&zoom=zzzz.-1&box=!&frame=zzzzz&page=-3&sort=x&tab=x&threads=t1&group=x',
  );
  assert.equal(await tab.total(), 35_247_472);
});

test('each suspect links to its flame graph', async () => {
  await tab.open(report);
  assert.deepEqual(await tab.texts('#findings > .findings strong'), [LEAK, 'Inbox$ThreadScreen']);
  await page.getByRole('link', { name: /record_\s*event/ }).click();
  await page.locator('.finding[aria-current=true]').waitFor();
  assert.equal(await tab.total(), flame(`--focus=${LEAK}`).total_bytes);
  assert.equal(await page.locator(`.line[data-name="${LEAK}"]`).count(), 1);

  await page.getByRole('link', { name: 'ThreadScreen' }).click();
  await page.locator('#inspector .name', { hasText: 'Inbox$ThreadScreen' }).waitFor();
  assert.match(await tab.text('#inspector .path'), /Inbox\$EventBus.*\s+\.listeners/);
});

test('search gives the matched share, and narrows the table', async () => {
  await tab.open(report);
  await tab.press('/');
  await page.keyboard.type('record_ev');
  await tab.settle();
  const share = flame('--focus=record_ev').total_bytes / 35_247_472;
  assert.equal(await tab.text('#matched'), `${(100 * share).toFixed(1)}%`);
  assert.equal((await tab.texts('tbody tr')).length, 1);
});

test('a filter is typed, shown, and lifted', async () => {
  await tab.open(report);
  await tab.press('f', 'Tab');
  await page.keyboard.type('Font|Thumb');
  await tab.press('Enter');
  assert.equal(await tab.total(), flame('--ignore=Font|Thumb').total_bytes);
  await tab.click('Remove Ignore Font|Thumb');
  assert.equal(await tab.total(), 35_247_472);
  await tab.click('Filter');
});

test('a frame is pointed at, selected and zoomed to', CHROMIUM_ONLY, async () => {
  await tab.open(report, 'show_from=record_event|FontStore');
  const first = await tab.point('.flame canvas', 0.03, 30);
  await page.mouse.move(...first);
  assert.match(await tab.text('.tooltip'), /record_event[^]*Total[^]*Self[^]*Share/);
  await tab.drag(first);
  assert.equal(await selected(), LEAK);
  assert.notDeepEqual(await tab.boxColor(0.9, 1), await tab.boxColor(0.1, 1));
  await page.mouse.dblclick(...first);
  await tab.settle();
  assert.deepEqual(await tab.boxColor(0.9, 1), await tab.boxColor(0.1, 1));

  await tab.click('Reset zoom');
  await page.focus('.flame');
  await tab.press('Shift+ArrowRight');
  assert.notEqual(await selected(), LEAK);
  assert.match(await span(), /^dump 21/);
});

test('hot spots sort, page and select', async () => {
  await tab.open(report);
  const names = () =>
    page.locator('tbody button').evaluateAll((all) => all.map((each) => each.childNodes[1].data));
  assert.equal((await names())[0], LEAK);
  await page.locator('tbody tr', { hasText: LEAK }).click();
  await tab.settle();
  assert.equal(await selected(), LEAK);

  await tab.click('All frames');
  await page.locator('th.column-name button').click();
  await tab.settle();
  const firstPage = await names();
  await tab.click('Next page');
  const both = [...firstPage, ...(await names())];
  assert.ok(new Set(both).size > firstPage.length);
  assert.deepEqual(both, [...both].sort());
});

/** Makes the window so low that the tabs are out of sight, for the rest of a test. */
async function hideTabs(t) {
  const size = page.viewportSize();
  t.after(() => page.setViewportSize(size).then(() => page.evaluate(() => scrollTo(0, 0))));
  await page.setViewportSize({ ...size, height: 500 });
}

/** For the rest of a test, no wait for a pause ends. */
async function stopTimers(t) {
  const timer = await page.evaluateHandle(() => window.setTimeout);
  t.after(() => timer.evaluate((real) => void (window.setTimeout = real)));
  await timer.evaluate((real) => void (window.setTimeout = (run, ms) => (ms ? 0 : real(run))));
}

test('a table that is out of sight catches up when steps pause, or when it is seen', async (t) => {
  const tables = [];
  for (const at of [12, 11, 10]) {
    await tab.open(report, `at=${at}`);
    tables.push(await tab.text('#details tbody'));
  }
  assert.equal(new Set(tables).size, 3);

  await hideTabs(t);
  await tab.open(report, 'at=12');
  await tab.press('ArrowLeft');
  assert.equal(await tab.text('#details tbody'), tables[1]);

  await stopTimers(t);
  await page.keyboard.press('ArrowLeft');
  await page.locator('#details [aria-busy=true]').waitFor({ state: 'attached' });
  assert.equal(await tab.text('#details tbody'), tables[1]);
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await tab.settle();
  assert.equal(await tab.text('#details tbody'), tables[2]);
});

test(
  'out of sight, a tab still answers at once to all but a step in time',
  CHROMIUM_ONLY,
  async (t) => {
    await hideTabs(t);
    await tab.open(report, 'rows=all');
    await stopTimers(t);
    const pressUnseen = async (control, ...keys) => {
      await page.locator(control).evaluate((each) => each.focus({ preventScroll: true }));
      await tab.press(...keys);
      assert.equal(await page.evaluate(() => scrollY), 0);
    };
    for (const order of ['ascending', 'descending']) {
      await pressUnseen('th.column-name button', 'Enter');
      assert.equal(await page.getAttribute('th.column-name', 'aria-sort'), order);
    }
    await pressUnseen('[role=tab]:has-text("Stacks by dump")', 'Enter');
    const picture = () => page.$eval('#details .heat-map canvas', (canvas) => canvas.toDataURL());
    const light = await picture();

    t.after(() => page.emulateMedia({ colorScheme: 'light' }));
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.locator('html[data-theme=dark]').waitFor();
    await tab.settle();
    assert.notEqual(await picture(), light);
  },
);

test('the hot spots are those of the table that flame prints', async () => {
  for (const [view, ...args] of [
    ['at=11', '--dump=11'],
    ['at=3..9&metric=allocated', '--range=3..9', '--metric=allocated'],
    ['group=library', '--group=library'],
    ['heap=1&metric=retained', '--metric=retained'],
  ]) {
    await tab.open(report, `rows=all&${view}`);
    const shown = await page
      .locator('tbody tr')
      .evaluateAll((rows) =>
        rows.map((row) => [
          row.querySelector('.column-self').textContent,
          row.querySelector('.column-total').textContent,
          row.cells[0].firstChild.childNodes[1].data,
        ]),
      );
    const printed = heaplapse('flame', 'run.db', '--format=table', ...args)
      .split('\n')
      .slice(4)
      .map((line) => line.trim().split(/ {2,}/))
      .map(([self, , total, , name]) => [self, total, name]);
    assert.deepEqual(shown.slice(0, 2), printed.slice(0, 2), view);
  }
});

test('no name in the scatter plot covers the point that grows', async () => {
  await tab.open(report, 'tab=behaviour');
  const point = await page.locator('.scatter .growing path').boundingBox();
  const [x, y] = [point.x + point.width / 2, point.y + point.height / 2];
  const names = await page.locator('.point-name').all();
  assert.equal(names.length, 4);
  for (const box of await Promise.all(names.map((name) => name.boundingBox())))
    assert.ok(x < box.x || x > box.x + box.width || y < box.y || y > box.y + box.height);
});

test('a drag on the map of stacks chooses a range', async () => {
  await tab.open(report, 'tab=stacks');
  assert.match((await tab.texts('.row-names button'))[0], /^gallery::Exporter::render_album/);
  await tab.drag(
    await tab.point('#details .heat-map', 2.5 / 21, 10),
    await tab.point('#details .heat-map', 8.5 / 21, 40),
  );
  assert.match(await span(), /^dumps 3–9/);
});

test('choosing a behaviour filters the flame graph', async () => {
  await tab.open(report, 'tab=behaviour&at=10');
  for (const [group, name] of [
    ['growing', LEAK],
    ['spike', 'gallery::Exporter::render_album'],
  ]) {
    await page.click(`.groups [data-key=${group}]`);
    await tab.settle();
    assert.equal(await selected(), name);
    assert.ok(
      Math.abs((await tab.total()) / flame('--dump=10', `--focus=${name}`).total_bytes - 1) < 0.02,
    );
  }
  assert.ok((await page.locator('.scatter .points.churn path').count()) > 0);
});

test('opens in a browser that cannot decode base64 into bytes', async () => {
  await page.addInitScript(() => delete Uint8Array.fromBase64);
  await page.goto('about:blank');
  await tab.open(report);
  assert.equal(await page.evaluate(() => typeof Uint8Array.fromBase64), 'undefined');
  assert.equal(await tab.total(), 35_247_472);
});
