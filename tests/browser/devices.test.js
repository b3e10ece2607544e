// The dashboard with two phones on one adb server.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { startDashboard } from './stage.js';

const { served, tab, page, press, sees, fill, choose } = await startDashboard('10', '16');

async function watch(name) {
  await page.locator('#devices button', { hasText: name }).click();
  await sees('h1', name);
  await sees('#link', 'Live');
}

test('what a version of Android cannot record is said before Start', async () => {
  await page.goto(served.url);
  await watch('Phone 10');
  await choose('Profile memory');
  await sees('dialog .notes', 'Java dumps are left out: they need Android 11');
  await page.getByLabel('CPU', { exact: true }).check();
  await sees('dialog [role=alert]', '--cpu needs Android 12');
  await press('Close');
});

test('another device is watched at a click, but not during a recording', async () => {
  await watch('Phone 16');
  await choose('Profile memory');
  await sees('#command', / -s 127/);
  assert.equal(await page.locator('dialog .notes').count(), 0);
  await fill('Duration', '');
  await press('Start recording');
  await sees('#job-state', 'Recording');
  await page.locator('#devices button', { hasText: 'Phone 10' }).click();
  await sees('#devices [role=alert]', 'in use');
  await page.waitForResponse('**/api/monitor');
  assert.equal(await tab.text('h1'), 'Phone 16');
  assert.equal(await page.locator('#devices [role=alert]').count(), 1);
  await press('Cancel…');
  await press('Delete it');
  await page.locator('#devices [role=alert]').waitFor({ state: 'detached' });
});
