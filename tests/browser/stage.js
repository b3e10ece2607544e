// A dashboard (stage.py) and a page for it, which all the tests of a file share.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { after, afterEach } from 'node:test';

import { DATA, startBrowser } from './harness.js';

export const APP = 'org.example.app';

export async function startDashboard(...androidVersions) {
  const stage = spawn(
    process.env.PYTHON,
    ['-B', path.join(DATA, '../browser/stage.py'), ...androidVersions],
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
  // Chromium logs each refusal, such as that of a half-typed duration. The page must show those.
  const isFault = (fault) => !fault.includes('Failed to load resource');
  afterEach(() => assert.deepEqual(tab.faults.splice(0).filter(isFault), []));

  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const fill = (label, text) => page.getByLabel(label, { exact: true }).fill(text);
  return {
    served,
    tab,
    page,
    press,
    fill,
    sees: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
    phone(...words) {
      stage.stdin.write(`${JSON.stringify(words)}\n`);
      return answer();
    },
    async choose(action, name = APP) {
      await fill('Search the processes', name);
      await press(action, page.locator('#processes tbody tr').first());
    },
  };
}
