// Making elements. Text from a profile only ever becomes a text node or a title, never markup.

/** @typedef {Node | string | false | undefined} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}

/**
 * @param {string} kind a tag, and then its classes after dots
 * @param {Child[]} children
 */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  return fill(element, children);
}

/**
 * @param {HTMLElement} element
 * @param {string} title
 */
export function titled(element, title) {
  element.title = title;
  return element;
}

/**
 * Makes the rows that have the class "choice" one stop for Tab, with the arrow keys among them.
 * @param {HTMLElement} body
 */
export function makeNavigable(body) {
  const rows = () => /** @type {HTMLElement[]} */ ([...body.querySelectorAll('.choice')]);
  body.querySelector('.choice')?.setAttribute('tabindex', '0');
  body.addEventListener('focusin', ({ target }) => {
    for (const row of body.querySelectorAll('[tabindex="0"]')) row.setAttribute('tabindex', '-1');
    /** @type {HTMLElement} */ (target).tabIndex = 0;
  });
  body.addEventListener('keydown', event => {
    const all = rows();
    const at = all.indexOf(/** @type {HTMLElement} */ (event.target));
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key];
    if (at < 0 || (next === undefined && event.key !== 'Enter' && event.key !== ' ')) return;
    event.preventDefault();
    if (next === undefined) all[at].click();
    else all[next]?.focus();
  });
  return body;
}

/**
 * @param {HTMLElement} row
 * @param {() => void} choose
 */
export function asChoice(row, choose) {
  row.classList.add('choice');
  row.tabIndex = -1;
  row.onclick = choose;
  return row;
}

// Laying out rows is most of what a click costs.
const FIRST_BATCH = 30, LATER_BATCH = 60;

/**
 * A table that makes its rows a batch at a time. Unless `limit` is given, scrolling to its end adds
 * the next batch.
 * @template Item
 * @param {HTMLElement[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} makeRow
 * @param {number} [limit] of rows, until the reader asks for more
 */
export function makeTable(headings, items, makeRow, limit) {
  const body = make('tbody');
  const more = make('button.more');
  const addBatch = () => {
    const shown = body.children.length;
    body.append(...items.slice(shown, shown + (shown ? LATER_BATCH : limit ?? FIRST_BATCH)).map(makeRow));
    const left = items.length - body.children.length;
    more.textContent = `Show more (${left.toLocaleString('en-US')} left)`;
    more.hidden = !left;
  };
  addBatch();
  more.onclick = addBatch;
  if (!limit) new IntersectionObserver(entries => entries.at(-1)?.isIntersecting && addBatch()).observe(more);
  return make('div', make('table', make('thead', make('tr', ...headings)), makeNavigable(body)), more);
}

/**
 * @param {number} x in the window
 * @param {number} y
 * @param {Child[]} lines
 */
export function showTooltip(x, y, lines) {
  const tooltip = fill(byId('tooltip'), lines.map(line => line && make('div', line)));
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const left = Math.max(Math.min(x + 14, innerWidth - width - 8), 0);
  const top = y + 18 + height > innerHeight ? y - height - 10 : y + 18;
  tooltip.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
}

export function hideTooltip() {
  byId('tooltip').hidden = true;
}

/**
 * Sizes and clears a canvas. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  context.textBaseline = 'middle';
  return context;
}
