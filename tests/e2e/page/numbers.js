// The page's numbers against those of the text commands, for perf.data and p.html.
const assert = require('node:assert/strict');
const { ask, colourNamed, drag, fragmentOf, percent, pointAtBox, rowOf, rowsOf, runCheck } = require('../support/browser.js');

const sorted = rows => rows.map(row => row.join(' | ')).sort();

async function assertTable(page, ...options) {
  const report = ask('report', ...options);
  const expected = report.rows.map(row =>
    [row.function, percent(row.self_weight, report.weight), percent(row.total_weight, report.weight)]);
  const rows = await rowsOf(page, '#functions', true);
  assert.ok(expected.length);
  assert.deepEqual(sorted(rows.map(row => row.slice(0, 3))), sorted(expected));
  assert.equal(rows[0][1], expected[0][1], 'the heaviest is first');
  return { report, rows };
}

async function assertEverything(page, ...options) {
  const { report, rows } = await assertTable(page, ...options);
  assert.deepEqual(sorted(rows.map(row => [row[0], Number(row[3])])), sorted(report.rows.map(row => [row.function, row.compilations ?? 0])));
  assert.match(await page.textContent('#amount'), new RegExp(` ${report.samples.toLocaleString('en-US')} samples?$`));
  const legend = (await page.textContent('#tracks .legend')).toLowerCase();
  for (const { kind, tier, weight } of report.activities.filter(it => it.weight > report.weight / 100)) {
    const key = `${tier ?? kind.replace('gc', 'collector')} ${percent(weight, report.weight, 1)}`;
    assert.ok(legend.includes(key.toLowerCase()), `${key} is not in ${legend}`);
  }
}

async function rangeOf(page) {
  const { from, to } = await fragmentOf(page);
  assert.ok(Number(to) > Number(from));
  return ['--from', from, '--to', to];
}

async function assertCallers(page, name, ...options) {
  const tree = ask('report', '--callers', name, ...options);
  const expected = tree.rows.filter(row => row.depth === 1).map(row => [row.function, percent(row.total_weight, tree.weight)]);
  assert.ok(expected.length);
  assert.deepEqual(sorted((await rowsOf(page, '.callers', true)).filter(row => !row[0].startsWith('No caller'))), sorted(expected));
  const callees = (await rowsOf(page, '.callees', true)).map(row => parseFloat(row[1]));
  const outside = 100 * (tree.rows[0].total_weight - tree.rows[0].self_weight) / tree.weight;
  assert.ok(Math.abs(callees.reduce((a, b) => a + b, 0) - outside) <= 0.005 * callees.length + 1e-6, 'callees and self make the total');
}

async function assertListing(page, name, ...options) {
  const tier = (await page.textContent('.parts [aria-pressed=true]')).split(' ')[0];
  const listing = ask('annotate', name, ...options).compilations.find(it => it.tier === tier);
  const shown = kind => page.$$eval(`#code .line.${kind}`, lines => lines.map(line => [...line.children].slice(0, 3).map(cell => cell.textContent)));
  const expected = kind => listing.rows.filter(row => row.kind === kind && row.weight).map(row => [percent(row.weight, listing.weight, 1), row.text]);
  for (const [kind, listed] of [['code', 'instruction'], ['op', 'op']]) {
    assert.ok(expected(listed).length);
    assert.deepEqual((await shown(kind)).filter(row => row[0]).map(row => [row[0], row[2]]), expected(listed));
  }
  const lines = listing.rows.filter(row => row.kind === 'line');
  const weightOf = line => lines.filter(row => row.line === line).reduce((sum, row) => sum + row.weight, 0);
  const source = await shown('source');
  for (const { line, text } of lines.filter(row => row.weight)) {
    assert.ok(source.some(row => row[0] === percent(weightOf(line), listing.weight, 1) && row[1] === String(line) && row[2].trim() === text), text);
  }
}

runCheck({
  async tables(open, name) {
    const page = await open('p.html', { fragment: '#view=all' });
    await assertEverything(page);
    await page.click('[data-view=guest]');
    await assertEverything(page, '--guest');
    await rowOf(page, name).click();
    await assertCallers(page, name, '--guest');
    await drag(page, 0.4, 0.8);
    await assertEverything(page, '--guest', ...await rangeOf(page));
    await page.click('[data-view=all]');
    await assertEverything(page, ...await rangeOf(page));
    await page.click('#whole');
    await assertCallers(page, name);
  },

  async threads(open) {
    const page = await open('p.html', { fragment: '#view=all' });
    const { tid, pid } = ask('report', '--by', 'thread').rows[1];
    await page.selectOption('#threads', `tid:${tid}`);
    await assertTable(page, '-t', String(tid));
    await page.selectOption('#threads', `pid:${pid}`);
    await assertTable(page, '-p', String(pid));
  },

  async whole(open) {
    await assertTable(await open('p.html', { fragment: '#view=all' }));
  },

  async waits(open) {
    const page = await open('p.html', { fragment: '#view=all' });
    assert.match(await page.textContent('#amount'), /of wall time/);
    await assertTable(page);
    await drag(page, 0.5, 0.7);
    await assertTable(page, ...await rangeOf(page));
    assert.match(await page.textContent('#tracks .legend'), /Off CPU [0-9.]+%/);
  },

  async listings(open, name) {
    const page = await open('p.html');
    await page.click('[data-tab=code]');
    await rowOf(page, name).click();
    assert.deepEqual(await page.locator('.panes h3').allTextContents(), ['Source', 'IR', 'Instructions']);
    await assertListing(page, name);
    await page.locator('.parts button').nth(1).click();
    await assertListing(page, name);
    const [first, second] = ask('report', '--by', 'compilation').rows.filter(row => row.function === name).map(row => row.time_ns / 1e9);
    await page.fill('#from', ((first + second) / 2).toFixed(4));
    await page.press('#from', 'Enter');
    await page.locator('.parts button', { hasText: 'Baseline' }).click();
    await assertListing(page, name, '--from', (await fragmentOf(page)).from);
  },

  async history(open, name) {
    const page = await open('p.html', { fragment: '#view=all&tab=events' });
    const events = ask('report', '--by', 'event').rows;
    assert.deepEqual(sorted((await rowsOf(page, '#events', true)).map(row => [row[0], row[1], row[5]])),
      sorted(events.map(row => [row.kind, row.count, row.reason ?? ''])));
    await page.locator('#events tr', { has: page.getByText(name, { exact: true }) }).first().click();
    assert.equal(await page.textContent('#function h2'), name);
    const compilations = ask('report', '--by', 'compilation').rows.filter(row => row.function === name);
    assert.deepEqual((await rowsOf(page, '.compilations', true)).map(row => row.slice(1, 3)),
      compilations.map(row => [row.tier, row.bytes.toLocaleString('en-US')]));
    assert.equal((await rowsOf(page, '#function .events')).length, events.filter(row => row.function === name).length);
  },

  async comparison(open) {
    const page = await open('p.html', { fragment: '#view=all' });
    const time = weight => weight < 1e9 ? `${(weight / 1e6).toFixed(1)} ms` : `${(weight / 1e9).toFixed(2)} s`;
    const assertRows = async (hasVerdicts, ...options) => assert.deepEqual(
      sorted((await rowsOf(page, '#functions', true)).map(row => [row[0], ...row.slice(2)])),
      sorted(ask('diff', 'before.data', 'after.data', ...options).rows.map(row => [row.function, time(row.before_weight), time(row.after_weight),
        !hasVerdicts || !row.significant ? '' : row.after_weight > row.before_weight ? 'slower' : 'faster'])));
    await assertRows(true);
    assert.match(await page.textContent('#notes'), /1 function slower and 1 faster/);
    const colours = async () => Object.fromEntries([await pointAtBox(page, 2, 0.3), await pointAtBox(page, 2, 0.7), await pointAtBox(page, 2, 0.99)]
      .map(box => [box.name, box.colour]));
    assert.deepEqual(await colours(),
      { grows: await colourNamed(page, 'slower-fill'), stays: await colourNamed(page, 'mist'), shrinks: await colourNamed(page, 'faster-fill') });
    await page.click('[data-side=before]');
    assert.equal((await pointAtBox(page, 2, 0.1)).name, 'shrinks');
    await drag(page, 0.2, 0.6);
    await assertRows(false, ...await rangeOf(page));
    assert.match(await page.textContent('#notes'), /no verdicts/);
  },

  async million(open) {
    const page = await open('p.html', { fragment: '#view=all' });
    assert.match(await page.textContent('#notes'), /keeps [0-9,]+ of the 1,000,000 samples/);
    await assertTable(page);
    await drag(page, 0.3, 0.7);
    const report = ask('report', ...await rangeOf(page));
    const [name, self] = (await rowsOf(page, '#functions'))[0];
    assert.equal(name, report.rows[0].function);
    assert.ok(Math.abs(parseFloat(self) - 100 * report.rows[0].self_weight / report.weight) < 2, self);
    await page.check('#invert');
    assert.equal((await pointAtBox(page, 1, 0.01)).name, name);
  },
});
