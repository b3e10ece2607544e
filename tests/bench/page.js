// The browser's half of page.py: prints, as JSON, how long a report takes to open and to step.

import { startBrowser } from '../browser/harness.js';

const VIEWS = {
  'top-down': '',
  'bottom-up': 'inverted=1',
  diff: 'base=1',
  allocated: 'metric=allocated',
  search: 'search=alloc',
  'all at once': 'inverted=1&base=1&metric=allocated&search=alloc',
  'hot spots': 'tab=hot-spots',
  'heat map': 'tab=stacks',
};
const MOST_STEPS = 72;

const [url] = process.argv.slice(2);
const tab = await startBrowser();
const { page } = tab;
await page.setViewportSize({ width: 1440, height: 900 });
const session = await page.context().newCDPSession(page);
await session.send('Performance.enable', { timeDomain: 'threadTicks' });

/** The CPU time of the page's thread, which a busy machine does not inflate. */
async function cpuMs() {
  const { metrics } = await session.send('Performance.getMetrics');
  return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
}

// A task that is queued during a frame runs once that frame has been laid out and painted.
await page.addInitScript(() => {
  const look = () =>
    document.body?.ariaBusy === 'false'
      ? setTimeout(() => (window.drawnAt = performance.now()))
      : requestAnimationFrame(look);
  look();
});
await page.goto(url);
await page.waitForFunction(() => window.drawnAt);
const opening = { wall_ms: await page.evaluate(() => window.drawnAt), cpu_ms: await cpuMs() };

/** From when the browser got the key until a frame has drawn all that follows from it. */
function watchNextKey() {
  window.stepMs = new Promise((resolve) => {
    const look = (pressed) =>
      requestAnimationFrame(() =>
        document.body.ariaBusy === 'false'
          ? setTimeout(() => resolve(performance.now() - pressed))
          : look(pressed),
      );
    addEventListener('keydown', (event) => look(event.timeStamp), { once: true });
  });
}

const stepping = {};
for (const [name, view] of Object.entries(VIEWS)) {
  await tab.open(url, view);
  // A tab is drawn with each step only while it is in sight.
  if (view.startsWith('tab=')) await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await tab.settle();
  const steps = [];
  while (steps.length < MOST_STEPS && (await page.isEnabled('[data-key=Previous]'))) {
    const before = await cpuMs();
    await page.evaluate(watchNextKey);
    await page.keyboard.press('ArrowLeft');
    const wall = await page.evaluate(() => window.stepMs);
    steps.push({ wall_ms: wall, cpu_ms: (await cpuMs()) - before });
  }
  stepping[name] = steps;
}
await tab.settle();
await tab.close();
console.log(JSON.stringify({ opening, stepping }));
