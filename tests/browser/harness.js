// What the browser tests share. A test fails on any error in the page and on any network request.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';

const HERE = path.dirname(fileURLToPath(import.meta.url));
export const DATA = path.join(HERE, '../data');
export const folder = mkdtempSync(path.join(tmpdir(), 'heaplapse-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

function run(program, args, exits) {
  const env = { ...process.env, HOME: folder, XDG_CACHE_HOME: folder };
  const result = spawnSync(program, args, {
    cwd: folder,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  assert.ok(
    exits.includes(result.status),
    `${args.join(' ')}: exit ${result.status}\n${result.stderr}`,
  );
  return result.stdout;
}

/** Inconclusive counts as done, since some recordings have lost data on purpose. */
export function heaplapse(...args) {
  return run(path.join(process.env.HEAPLAPSE_BUILD, 'heaplapse'), args, [0, 5]);
}

/** The URL of the report of a trace or database. */
export function reportOf(input, ...args) {
  const file = path.join(folder, `${path.parse(input).name}.html`);
  heaplapse('report', input, '-o', file, ...args);
  return pathToFileURL(file).href;
}

/** The same for one of recordings.py, which is left in NAME.db. */
export function reportOfMade(name) {
  return reportOf(made(name));
}

export function made(name) {
  run(process.env.PYTHON, ['-B', path.join(HERE, 'recordings.py'), name, `${name}.db`], [0]);
  return `${name}.db`;
}

/** In Firefox, Playwright has no double-clicks or downloads, and no dark or scriptless mode. */
export const CHROMIUM_ONLY = { skip: Boolean(process.env.FIREFOX) && 'only in Chromium' };

/** It is offline, unless it is given the URL of a server that it may ask. */
export async function startBrowser(server) {
  const browser = await (process.env.FIREFOX
    ? firefox.launch({ executablePath: process.env.FIREFOX, channel: 'moz-firefox' })
    : chromium.launch({
        executablePath: process.env.CHROMIUM,
        args: ['--disable-gpu', '--disable-quic'],
      }));
  const page = await browser.newPage({ viewport: { width: 1440, height: 1500 }, offline: !server });
  page.setDefaultTimeout(30_000);
  return new Tab(browser, page, server);
}

/** One page for all the tests of a file, since a new one costs more than a test does. */
class Tab {
  faults = [];

  constructor(browser, page, server = 'data:') {
    this.close = () => browser.close();
    this.page = page;
    page.on('pageerror', (error) => this.faults.push(error.stack.replace(/base64,[^:]*/g, '')));
    page.on('console', (message) => this.faults.push(`${message.type()}: ${message.text()}`));
    page.on('request', (request) => {
      if (
        !request.isNavigationRequest() &&
        !['data:', server].some((start) => request.url().startsWith(start))
      )
        this.faults.push(`request: ${request.url()}`);
    });
  }

  /** Waits until the page has drawn all that it was asked to. */
  async settle() {
    await this.page.evaluate(async () => {
      for (let frames = 0; frames < 600; frames++) {
        await new Promise(requestAnimationFrame);
        if (document.body.ariaBusy && !document.querySelector('[aria-busy=true]')) return;
      }
    });
    assert.deepEqual(this.faults.splice(0), []);
    assert.equal(await this.page.getAttribute('body', 'aria-busy'), 'false');
    assert.equal(await this.page.locator('[aria-busy=true]').count(), 0);
  }

  /** Shows a view of a report, given as in its URL. */
  async open(url, view = '') {
    if (this.page.url().split('#')[0] !== url) await this.page.goto(`${url}#${view}`);
    else {
      await this.page.evaluate((fragment) => {
        document.activeElement.blur();
        history.pushState(null, '', `#${fragment}`);
        dispatchEvent(new HashChangeEvent('hashchange'));
      }, view);
    }
    await this.settle();
  }

  async click(label, within = 'body') {
    await this.page.locator(within).getByRole('button', { name: label, exact: true }).click();
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settle();
  }

  /** A point of an element, as shares of its width and height, or in pixels if over 1. */
  async point(selector, x, y) {
    const box = await this.page.locator(selector).first().boundingBox();
    return [box.x + (x > 1 ? x : x * box.width), box.y + (y > 1 ? y : y * box.height)];
  }

  async drag(from, to = from) {
    const { mouse } = this.page;
    await mouse.move(...from);
    await mouse.down();
    await mouse.move(...to);
    await mouse.up();
    await this.settle();
  }

  /** The middle of a dump's dot on a line of the timeline. */
  dot(line, number) {
    return this.point(`.line[data-name="${line}"] circle >> nth=${number - 1}`, 0.5, 0.5);
  }

  /** The colour of the flame graph at a share of its width, in a row that counts from the root. */
  boxColor(x, row) {
    return this.page.locator('.flame canvas').evaluate(
      (canvas, at) => {
        const pixel = new OffscreenCanvas(1, 1).getContext('2d');
        pixel.drawImage(canvas, -Math.round(at.x * canvas.width), -21 * at.row - 3);
        return [...pixel.getImageData(0, 0, 1, 1).data];
      },
      { x, row },
    );
  }

  text(selector) {
    return this.page.locator(selector).innerText();
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  async total() {
    return Number(await this.page.getAttribute('#total', 'data-value'));
  }
}
