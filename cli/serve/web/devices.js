// The device that is watched, and the others that are attached.

import { ask, poll } from '#cli/serve/web/api.js';
import { failureNote, pill } from '#cli/serve/web/parts.js';
import { card } from '#report/web/ui/controls.js';
import { html, refill } from '#report/web/ui/dom.js';
import { formatSize } from '#report/web/ui/format.js';

/** @import { Device, Failure, Monitor } from '#cli/serve/web/api.js' */

const LISTING_PERIOD_MS = 3000;

/**
 * adb writes the spaces in a model's name as underscores.
 * @param {{model: string | null, serial: string}} device
 */
function nameOf({ model, serial }) {
  return model?.replaceAll('_', ' ') ?? serial;
}

/** @param {Monitor} monitor */
export function deviceTitles({ device, system }) {
  const ram = system.at(-1)?.total_bytes;
  const facts = [
    device?.release,
    device?.build_type && `${device.build_type} build`,
    ram && `${formatSize(ram)} of RAM`,
    device?.model && device.serial,
  ];
  return [
    html('h1', { class: 'clipped' }, device ? nameOf(device) : 'heaplapse'),
    html('p', { class: 'muted' }, facts.filter(Boolean).join(' · ') || (!device && 'No device')),
  ];
}

/** @param {Monitor} monitor */
export function linkPill({ live, error }) {
  if (live) return pill('Live', 'good', 'link');
  return error
    ? pill('Waiting for the device', 'warning', 'link')
    : pill('Connecting', 'muted', 'link');
}

/** @param {() => void} onSwitch */
export function devicesPanel(onSwitch) {
  const body = html('div', { class: 'choices' });
  /** @type {Device[]} */
  let devices = [];
  /** @type {Failure | undefined} */
  let refusal;
  let [watched, wasBusy] = ['', false];

  /** @param {Device} device */
  function entry({ serial, state, ready, model }) {
    async function onclick() {
      if (serial === watched) return;
      refusal = (await ask('api/device', serial)).failure;
      onSwitch();
    }
    return html(
      'button',
      { type: 'button', 'data-key': serial, 'aria-pressed': String(serial === watched), onclick },
      html('strong', { class: 'clipped' }, nameOf({ model, serial })),
      html(
        'span',
        { class: ready ? 'muted' : 'warning' },
        !ready ? state : serial === watched ? 'watched' : 'ready',
      ),
      model && html('span', { class: 'muted clipped' }, serial),
    );
  }
  function draw() {
    refill(
      body,
      devices.map(entry),
      devices.length === 0 && html('p', { class: 'muted' }, 'None is attached.'),
      failureNote(refusal),
    );
  }
  const refresh = poll(
    'api/devices',
    () => LISTING_PERIOD_MS,
    ({ value }) => {
      devices = value?.devices ?? [];
      draw();
    },
  );

  return {
    element: card('devices', 'Devices', body).element,
    /**
     * @param {Monitor} monitor
     * @param {boolean} isBusy
     */
    render({ live, device }, isBusy) {
      const now = (live && device?.serial) || '';
      if (now !== watched) refresh();
      if (now !== watched || isBusy !== wasBusy) refusal = undefined;
      [watched, wasBusy] = [now, isBusy];
      draw();
    },
  };
}
