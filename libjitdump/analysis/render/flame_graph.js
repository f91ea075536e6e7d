// Adds zoom and search to the SVG flame graph. svg.c embeds it, and no text from a profile goes
// into it. #frames holds a group per box, callers first, with data-start and data-weight. Each
// group holds a title whose first line is the function's name, a rectangle, a text, and
// a description if the name has a shorter form with no types or parameters.
'use strict';

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

const boxes = [...byId('frames').querySelectorAll('g')].map(group => {
  const [title, rect, text, description] = group.children;
  const name = String(title.textContent).split('\n')[0];
  const { start, weight } = group.dataset;
  const bare = description?.textContent ?? name;
  return { group, rect, text, name, bare, start: Number(start), weight: Number(weight) };
});
const root = boxes[0];
const [left, drawnWidth, padding, character] =
  ['left', 'width', 'padding', 'character'].map(key => Number(byId('frames').dataset[key]));
let pattern = '';
let width = drawnWidth;
let zoomed = root;

/**
 * @param {string} name
 * @param {number} room in columns of text
 */
function fit(name, room) {
  const letters = [...name];
  let used = 0;
  const cut = letters.findIndex(c => (used += c < '\u3000' ? 1 : 2) > room - 1);
  if (cut < 0 || (cut === letters.length - 1 && used <= room)) return name;
  return room < 3 ? '' : letters.slice(0, cut).join('') + '\u2026';
}

/**
 * Leaves out leading namespaces and classes before it cuts the function's own word.
 * @param {typeof root} box
 * @param {number} room
 */
function label(box, room) {
  const qualifier = /^(?:[^ (<[]|\([^)]*\)|<[^>]*>)+?(?:::|\.|\\)(?=[A-Za-z_$<(~])/;
  let name = fit(box.name, room) === box.name ? box.name : box.bare;
  while (fit(name, room) !== name && qualifier.test(name)) name = name.replace(qualifier, '');
  return fit(name, room);
}

/** @param {typeof root} to */
function zoom(to) {
  zoomed = to;
  for (const box of boxes) {
    const from = Math.max(box.start - to.start, 0);
    const end = Math.min(box.start + box.weight - to.start, to.weight);
    box.group.style.display = end > from ? '' : 'none';
    if (end <= from) continue;
    const x = left + width * from / to.weight;
    const boxWidth = width * (end - from) / to.weight;
    box.rect.setAttribute('x', String(x));
    box.rect.setAttribute('width', String(boxWidth > 2 ? boxWidth - 1 : boxWidth));
    box.text.setAttribute('x', String(x + padding));
    box.text.textContent = label(box, Math.floor((boxWidth - 2 * padding) / character));
  }
  byId('reset').textContent = to === root ? '' : 'Reset zoom';
}

/** @param {string} text */
function search(text) {
  let matched = 0;
  let countedTo = 0;
  pattern = text;
  for (const box of boxes) {
    const hit = box !== root && box.name.toLowerCase().includes(text.toLowerCase());
    box.group.style.opacity = hit || !text ? '' : '0.3';
    if (!hit || box.start < countedTo) continue;
    matched += box.weight;
    countedTo = box.start + box.weight;
  }
  byId('search').textContent =
    text ? `Matched ${(100 * matched / (root.weight || 1)).toFixed(1)}%` : 'Search';
}

/** The graph takes the window's width, and its text keeps its size. */
function fillWindow() {
  const svg = document.documentElement;
  const windowWidth = (visualViewport?.width ?? 0) * (visualViewport?.scale ?? 1);
  width = Math.max(Math.floor(windowWidth) - 2 * left, drawnWidth);
  svg.setAttribute('width', String(width + 2 * left));
  svg.setAttribute('viewBox', `0 0 ${width + 2 * left} ${svg.getAttribute('height')}`);
  byId('buttons').setAttribute('transform', `translate(${width - drawnWidth})`);
  zoom(zoomed);
}

const ask = () => search(prompt('Functions whose name contains:', pattern) ?? pattern);

for (const box of boxes) box.group.onclick = () => zoom(box);
byId('reset').onclick = () => zoom(root);
byId('search').onclick = ask;
addEventListener('keydown', event => {
  if (event.key === '/') {
    event.preventDefault();
    ask();
  } else if (event.key === 'Escape') {
    zoom(root);
    search('');
  }
});
addEventListener('resize', fillWindow);
byId('frames').classList.add('live');
fillWindow();
search('');
