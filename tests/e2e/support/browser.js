// Opens pages in headless Chromium, for the checks in ../page/ and for the benchmark.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
const LAPTOP = { width: 1280, height: 720 };

// Runs work(open), and fails if any page had an error or asked for anything but its own file.
async function inBrowser(work) {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath, args: QUIET });
  const faults = [];
  const open = async (file, { fragment = '', ...options } = {}) => {
    const page = await browser.newPage({ viewport: LAPTOP, ...options });
    const url = pathToFileURL(file).href;
    page.setDefaultTimeout(30000);
    page.on('pageerror', error => faults.push(error.stack));
    page.on('console', message => message.type() === 'error' && faults.push(message.text()));
    page.on('request', request => request.url().startsWith(url) || faults.push(`asked for ${request.url()}`));
    page.on('dialog', dialog => faults.push(`a dialog said ${dialog.message()}`) && dialog.dismiss());
    await page.goto(url + fragment);
    if (file.endsWith('.html')) await page.waitForFunction(() => document.querySelector('.ready') || document.querySelector('#failure').textContent.includes("can't"));
    return page;
  };
  try {
    await work(open);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

// Runs the check that the command line names, with the rest of it as arguments.
function runCheck(checks) {
  const [name, ...rest] = process.argv.slice(2);
  inBrowser(open => checks[name](open, ...rest)).catch(error => {
    console.error(error);
    process.exit(1);
  });
}

// What a jitdump command gives with --json.
function ask(...words) {
  return JSON.parse(execFileSync('jitdump', [...words, '--json'], { maxBuffer: 1 << 30, stdio: ['ignore', 'pipe', 'ignore'] }));
}

// The text of each cell of a table's rows. A function's cell gives its whole name.
async function rowsOf(page, selector, showsAll = false) {
  if (showsAll) await page.$eval(`${selector} .more`, more => { while (!more.hidden) more.click(); });
  return page.$$eval(`${selector} tbody tr`, rows => rows.map(row =>
    [...row.cells].map(cell => cell.querySelector('.name')?.title.split('\n')[0] ?? cell.textContent)));
}

const rowOf = (page, name) => page.locator('#functions tbody tr', { has: page.getByText(name, { exact: true }) }).first();

const fragmentOf = page => page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

// Over the last track, between two shares of its width.
async function drag(page, from, to) {
  const { x, y, width } = await page.locator('.track canvas').last().boundingBox();
  await page.mouse.move(x + from * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 20, { steps: 4 });
  await page.mouse.up();
}

// Moves to a box of the flame graph. Gives the lines of its tooltip, and the colour at its right.
async function pointAtBox(page, row, share) {
  const { x, y, width } = await page.locator('#flame-canvas').boundingBox();
  await page.mouse.move(x + share * width, y + 20 * row + 8);
  const lines = await page.locator('#tooltip').isVisible() ? await page.locator('#tooltip > div').allTextContents() : [];
  const colour = await page.$eval('#flame-canvas', (canvas, [left, top]) =>
    [...canvas.getContext('2d').getImageData(left, top, 1, 1).data], [share * width, 20 * row + 2]);
  return { name: lines[0], lines, colour };
}

// A colour of the page's style sheet, as pointAtBox() gives it.
async function colourNamed(page, name) {
  const value = await page.evaluate(it => getComputedStyle(document.body).getPropertyValue(`--${it}`), name);
  return [...value.match(/[0-9a-f]{2}/g).map(pair => parseInt(pair, 16)), 255];
}

// As the text reports round.
const percent = (part, whole, digits = 2) => `${(Math.round(100 * part / whole * 10 ** digits) / 10 ** digits).toFixed(digits)}%`;

module.exports = { ask, colourNamed, drag, fragmentOf, inBrowser, percent, pointAtBox, rowOf, rowsOf, runCheck };
