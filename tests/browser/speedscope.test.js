// speedscope itself reads our files. It needs WebGL, which is slow without a GPU.

import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';

import { DATA, folder, heaplapse } from './harness.js';

const SPEEDSCOPE = '../../node_modules/speedscope/dist/release/index.html';
const SKIPPED = 77;

if (process.env.HEAPLAPSE_FULL !== '1') {
  console.log('skipped: runs under scripts/test --full');
  process.exit(SKIPPED);
}

test('speedscope finds the same totals in a heap and in a diff', async (context) => {
  const args = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'];
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  context.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 800, height: 1200 }, offline: true });
  page.setDefaultTimeout(120_000);

  const trace = [path.join(DATA, 'gallery-leak.pftrace'), '--focus', 'record_event'];
  for (const [command, field] of [
    ['flame', 'total_bytes'],
    ['diff', 'change_bytes'],
  ]) {
    const bytes = JSON.parse(heaplapse(command, ...trace, '--format', 'json'))[field];
    heaplapse(command, ...trace, '-o', 'heap.speedscope.json');
    await page.goto(new URL(SPEEDSCOPE, import.meta.url).href);
    await page.setInputFiles('input[type=file]', path.join(folder, 'heap.speedscope.json'));
    await page.getByText('Sandwich').click();
    const row = await page.locator('tr', { hasText: 'Analytics::record_event' }).innerText();
    assert.equal(row.split(' MB')[0].trim(), (bytes / 2 ** 20).toFixed(2));
  }
});
