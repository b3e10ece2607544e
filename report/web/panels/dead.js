// Activities and the like that Android is done with, and all that holds each of them.

import { card } from '#report/web/ui/controls.js';
import { breakable, html } from '#report/web/ui/dom.js';
import { formatCount, formatPlural, formatSize } from '#report/web/ui/format.js';
import { icon } from '#report/web/ui/icons.js';
import { markedPath, withoutPackage } from '#report/web/ui/marked_path.js';

/** @import { DeadLeak, Report } from '#report/web/model/report.js' */
/** @import { Panel } from '#report/web/model/scene.js' */

/** @param {DeadLeak} leak */
export function isLeak({ blame, confirmed }) {
  return blame === 'app' && confirmed;
}

/** @param {DeadLeak} leak */
export function holdersOf({ paths }) {
  return paths.map(({ holder }) => withoutPackage(holder)).join(' and ');
}

/**
 * @param {DeadLeak} leak
 * @param {number} dumpCount
 */
function leakItem(leak, dumpCount) {
  const facts = [
    `${leak.reason}.`,
    dumpCount > 1 && `In ${leak.dump_count} of ${dumpCount} dumps.`,
    leak.tests.length > 0 && `First seen after ${leak.tests.slice(-5).join(', ')}.`,
    `Signature ${leak.signature}.`,
  ];
  return html(
    'details',
    { class: 'leak' },
    html(
      'summary',
      {},
      html('strong', { title: leak.class }, breakable(withoutPackage(leak.class))),
      leak.count > 1 && ` × ${formatCount(leak.count)}`,
      html('span', { class: 'figure' }, formatSize(leak.retained_bytes)),
      html('span', { class: 'holders' }, 'held by ', breakable(holdersOf(leak))),
    ),
    html('p', { class: 'caption' }, facts.filter(Boolean).join(' ')),
    leak.paths.flatMap(({ holder, remark, steps }) => [
      html('h3', {}, breakable(holder), remark && ` ${remark}`),
      markedPath(steps),
    ]),
    html('p', { class: 'caption' }, 'The leak lies in one of the highlighted references.'),
  );
}

/**
 * @param {Report} report
 * @returns {Panel}
 */
export function deadPanel({ dead: { dump_count: dumpCount, leaks: all } }) {
  const items = (/** @type {DeadLeak[]} */ list) => list.map((leak) => leakItem(leak, dumpCount));
  const aside = (/** @type {DeadLeak[]} */ list, /** @type {string} */ what) =>
    list.length > 0 &&
    html('details', {}, html('summary', {}, `${list.length} ${what}`), items(list));
  const leaks = all.filter(isLeak);
  const { element, heading } = card(
    'dead',
    'Dead objects',
    html(
      'div',
      { class: 'leaks' },
      items(leaks),
      leaks.length === 0 &&
        html(
          'p',
          { class: 'verdict' },
          icon('check'),
          `The app keeps none, in ${formatPlural(dumpCount, 'dump')}.`,
        ),
      aside(
        all.filter(({ blame, confirmed }) => blame === 'app' && !confirmed),
        'not seen again, so perhaps caught on the way out',
      ),
      aside(
        all.filter(({ blame }) => blame !== 'app'),
        'held by Android or the test runner',
      ),
    ),
  );
  if (leaks.length > 0) heading.append(html('span', { class: 'badge' }, `${leaks.length}`));
  element.hidden = dumpCount === 0;
  return { element, render() {} };
}
