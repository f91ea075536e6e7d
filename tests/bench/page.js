// Usage: node page.js FILE. Prints milliseconds: to open the file and paint it, and for the slowest
// of a reader's clicks to be painted.
const { drag, inBrowser } = require('../e2e/support/browser.js');

const file = process.argv[2];
const painted = page => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now())))));

async function clickOn(page, selector, x, y) {
  // A recording with only a perf map has no code to click on.
  if (!await page.locator(selector).count() && selector.includes('has-code')) return;
  await page.locator(selector).first().scrollIntoViewIfNeeded();
  const box = await page.locator(selector).first().boundingBox();
  await page.mouse.click(box.x + (x ?? 0.5) * box.width, box.y + (y ?? box.height / 2));
}

const pageSteps = [
  page => clickOn(page, '#flame-canvas', 0.7, 30),
  page => clickOn(page, '#invert'),
  page => clickOn(page, '[data-view][aria-pressed=false]'),
  page => drag(page, 0.2, 0.9),
  page => clickOn(page, 'th.total button'),
  page => clickOn(page, '#functions tbody tr:nth-child(5)'),
  page => clickOn(page, 'th.self button'),
  page => clickOn(page, '[data-tab=code]'),
  page => clickOn(page, '#functions tbody tr.has-code'),
  page => clickOn(page, '[data-tab=events]'),
];
const svgSteps = [page => clickOn(page, '#frames g:nth-child(2) rect'), page => clickOn(page, '#reset')];

inBrowser(async open => {
  const page = await open(file);
  const opening = await painted(page);
  await page.evaluate(() => {
    window.delays = [];
    addEventListener('pointerup', ({ timeStamp }) =>
      requestAnimationFrame(() => setTimeout(() => window.delays.push(performance.now() - timeStamp))), true);
  });
  for (const step of file.endsWith('.svg') ? svgSteps : pageSteps) {
    await step(page);
    await painted(page);
  }
  console.log(opening, Math.max(...await page.evaluate(() => window.delays)));
}).catch(error => {
  console.error(error);
  process.exit(1);
});
