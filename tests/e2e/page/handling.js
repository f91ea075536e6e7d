// Using p.html and p.svg as a reader does. page_test.sh says what the made recording holds.
const assert = require('node:assert/strict');
const { colourNamed, drag, fragmentOf, pointAtBox, rowOf, rowsOf, runCheck } = require('../support/browser.js');

const namesIn = async page => (await rowsOf(page, '#functions')).map(row => row[0]);

async function clickBox(page, row, share) {
  await pointAtBox(page, row, share);
  await page.mouse.down();
  await page.mouse.up();
}

runCheck({
  async flame(open) {
    const page = await open('p.html');
    const box = await pointAtBox(page, 2, 0.4);
    assert.equal(box.name, 'shrinks');
    assert.ok(box.lines.includes('600.0 ms, 60.00% of all'), box.lines);
    assert.deepEqual(box.colour, await colourNamed(page, 'green'));
    await clickBox(page, 2, 0.95);
    assert.equal((await pointAtBox(page, 2, 0.1)).name, 'grows');
    await page.goBack();
    assert.equal((await pointAtBox(page, 2, 0.1)).name, 'shrinks');
    await page.goForward();
    await page.click('#unzoom');
    await page.check('#invert');
    assert.deepEqual([(await pointAtBox(page, 1, 0.7)).name, (await pointAtBox(page, 2, 0.7)).name], ['stays', 'main']);
    await page.fill('#search', 'ROW');
    assert.equal(await page.textContent('#matched'), 'Matched 10.00%');
    assert.deepEqual(await namesIn(page), ['grows']);
    assert.ok((await pointAtBox(page, 1, 0.4)).colour[3] < 128, 'what does not match is faint');
    assert.equal((await pointAtBox(page, 1, 0.99)).colour[3], 255);
  },

  async chains(open) {
    const page = await open('p.html');
    assert.match((await pointAtBox(page, 2, 0.5)).name, /A chain of calls/);
    assert.equal((await pointAtBox(page, 3, 0.5)).name, 'f40');
    await clickBox(page, 3, 0.5);
    assert.equal((await fragmentOf(page)).zoom.split('.').length, 40);
    assert.equal((await pointAtBox(page, 2, 0.5)).name, 'f40');
    await page.click('#unzoom');
    await clickBox(page, 2, 0.5);
    assert.equal((await pointAtBox(page, 2, 0.5)).name, 'f2');
  },

  async fragment(open) {
    const page = await open('p.html');
    await page.click('th.total button');
    assert.deepEqual(await namesIn(page), ['main', 'shrinks', 'stays', 'grows']);
    await page.click('th.function button');
    await page.click('th.function button');
    assert.deepEqual(await namesIn(page), ['stays', 'shrinks', 'main', 'grows']);
    await drag(page, 0.8, 0.999);
    await rowOf(page, 'main').click();
    const copy = await open('p.html', { fragment: await page.evaluate(() => location.hash) });
    assert.equal(await copy.innerText('main'), await page.innerText('main'));
    assert.deepEqual((await rowsOf(copy, '.callees')).map(row => row[0]), ['stays', 'grows']);
    await page.goBack();
    assert.ok(await page.isVisible('#flame-canvas'));
    await page.goBack();
    assert.equal((await namesIn(page)).length, 4);

    const odd = await open('p.html', { fragment: '#view=x&fn=999&tab=constructor&zoom=a.7&from=x&sort=-no&threads=1&part=length' });
    assert.equal((await namesIn(odd)).length, 4);
    const empty = await open('p.html', { fragment: '#from=50&fn=0&tab=function' });
    assert.match(await empty.textContent('#functions'), /no samples in this range/);
    await empty.click('[data-tab=flame]');
    assert.doesNotMatch(await empty.innerText('body'), /NaN|undefined|Infinity/);
  },

  async keyboard(open) {
    const page = await open('p.html');
    const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
    const tabTo = async selector => {
      for (let i = 0; i < 30 && !await page.locator(`${selector}:focus`).count(); i++) await press('Tab');
      assert.equal(await page.locator(`${selector}:focus`).count(), 1, `Tab reaches ${selector}`);
    };
    await press('/', 's', 't');
    assert.deepEqual(await namesIn(page), ['stays']);
    await press('Backspace', 'Backspace');
    await tabTo('#flame-scroller');
    await press('ArrowDown', 'ArrowDown', 'ArrowRight');
    assert.match(await page.textContent('#tooltip'), /^stays/);
    await press('Enter');
    assert.equal((await fragmentOf(page)).zoom.split('.').length, 2);
    await press('Escape');
    assert.equal((await fragmentOf(page)).zoom, undefined);
    await tabTo('#functions .choice');
    await press('ArrowDown', 'ArrowDown', 'Enter');
    assert.equal(await page.textContent('#function h2'), 'grows');
    await tabTo('.callers .choice');
    await press('Enter');
    assert.equal(await page.textContent('#function h2'), 'main');
    await tabTo('#from');
    await page.keyboard.type('0.95\n');
    assert.deepEqual(await namesIn(page), ['grows', 'main']);
  },

  async looks(open) {
    const brightness = async page => (await page.$eval('body', body => getComputedStyle(body).backgroundColor)).match(/\d+/)[0];
    const page = await open('p.html');
    for (const tab of ['flame', 'function', 'code', 'events']) {
      await page.click(`[data-tab=${tab}]`);
      const size = await page.$eval('html', html => [html.scrollWidth, html.scrollHeight]);
      assert.deepEqual(size, [1280, 720], `${tab} fits the window`);
    }
    assert.ok((await page.locator('#functions tbody tr').nth(3).boundingBox()).y < 600, 'the table is on the first screen');
    await page.click('[data-tab=flame]');
    const light = (await pointAtBox(page, 1, 0.5)).colour;
    assert.ok(await brightness(page) > 200);
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
    assert.ok(await brightness(page) < 50);
    assert.notDeepEqual((await pointAtBox(page, 1, 0.5)).colour, light);
  },

  async source(open, markup) {
    const page = await open('p.html', { fragment: '#tab=code' });
    assert.ok((await page.textContent('#code .panes')).includes(markup));
    assert.equal(await page.locator('img').count(), 0);
  },

  async names(open) {
    const page = await open('p.html', { fragment: '#tab=code&view=all' });
    assert.match(await page.textContent('#code h2'), /^a"b'c\\d<e>&f;g h/);
    assert.match(await page.textContent('.parts'), /^T"<&>/);
    assert.ok((await page.textContent('h1')).includes('<i>.data'));
    await page.locator('#functions tbody tr').first().click();
    await page.click('[data-tab=function]');
    assert.match(await page.textContent('#function .heading'), /q"<&;.src:7/);
    assert.equal(await page.locator('e, h1 i').count(), 0);
  },

  async related(open) {
    const page = await open('p.html', { fragment: '#tab=code' });
    const count = kind => page.locator(`#code .${kind}.related`).count();
    await page.locator('#code .source.choice', { hasText: '%' }).first().click();
    assert.equal(await count('source'), 1);
    assert.ok(await count('op') > 0 && await count('code') >= await count('op'));
    assert.ok(await count('code') < await page.locator('#code .line.code').count());
    await page.locator('#code .code.related').first().click();
    assert.deepEqual([await count('source'), await count('op'), await count('code')], [1, 1, 1]);
  },

  async says(open, file, selector, pattern, fragment = '') {
    assert.match(await (await open(file, { fragment })).innerText(selector), new RegExp(pattern));
  },

  async svg(open) {
    const page = await open('p.svg', { viewport: { width: 1400, height: 800 } });
    const boxOf = name => page.locator('#frames g', { hasText: new RegExp(`^${name}\\s`) }).first().locator('rect');
    const all = await boxOf('all').boundingBox();
    assert.ok(all.width > 1350 && Math.round(all.height) === 19, JSON.stringify(all));
    await boxOf('narrow').click();
    assert.ok((await boxOf('narrow').boundingBox()).width > 1350);
    await page.setViewportSize({ width: 1800, height: 800 });
    await page.waitForFunction(() => document.querySelector('#frames rect').getBoundingClientRect().width > 1750);
    await page.click('#reset');
    assert.ok((await boxOf('narrow').boundingBox()).width < 500);
  },
});
