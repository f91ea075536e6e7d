// A compilation's source, IR and instructions side by side. Choosing a row in one pane marks the
// rows of the others that belong to it.
/** @import { Code, Part, Row } from './model.js' */
/** @import { Scene } from './scene.js' */
import { colourOf, makeSwatch } from './colours.js';
import { weighHits } from './counts.js';
import { makeFunctionHeading } from './details.js';
import { asChoice, byId, fill, make, makeNavigable, titled } from './dom.js';
import { formatCount, formatPlural, formatShare, formatWeight } from './format.js';
import { navigate } from './state.js';

const CONTEXT_LINES = 2;

/**
 * A line of a pane. `rows` are the listing's rows that it stands for, by index.
 * @typedef {{kind: string, gutter?: string, text: string, remark?: string, weight?: number, rows?: number[]}} Entry
 * @typedef {Row & {index: number, weight: number, below: number[], above: number[]}} LinkedRow
 * @typedef {{file: number, name?: string, weight: number, places: Map<string, Entry & {line: number, column: number}>}} Section
 */

/**
 * Gives each row its weight, the line and op above it, and the rows that it is above.
 * @param {Part} part
 * @param {(hits?: number[]) => number} weigh
 */
function linkRows(part, weigh) {
  /** @type {LinkedRow[]} */
  let open = [];
  return part.rows.map((row, index) => {
    open = row.kind === 'line' ? [] : open.filter(it => row.kind !== 'op' || it.kind === 'line');
    /** @type {LinkedRow} */
    const linked = { ...row, index, weight: weigh(row.hits), below: [], above: row.kind === 'fold' ? [] : open.map(it => it.index) };
    if (row.kind !== 'fold') for (const it of open) it.below.push(index);
    if (row.kind === 'line' || row.kind === 'op') open.push(linked);
    return linked;
  });
}

/**
 * The function's own lines, in which a call has the time of what was inlined there. Then the lines
 * of each inlined function.
 * @param {Part} part
 * @param {LinkedRow[]} rows
 */
function groupLines(part, rows) {
  /** @type {Map<string, Section>} */
  const sections = new Map();
  /** @type {(file: number, name?: string) => Section} */
  const sectionOf = (file, name) => {
    const key = `${file} ${name ?? ''}`;
    const section = sections.get(key) ?? { file, name, weight: 0, places: new Map() };
    sections.set(key, section);
    return section;
  };
  /** @type {(section: Section, row: LinkedRow, place: {line?: number, column?: number, text?: string}) => void} */
  const add = (section, row, { line = 0, column = 0, text = '' }) => {
    const entry = section.places.get(`${line}:${column}`) ?? { kind: 'source', line, column, text, weight: 0, rows: [] };
    section.places.set(`${line}:${column}`, entry);
    section.weight += row.weight;
    entry.weight = (entry.weight ?? 0) + row.weight;
    entry.rows?.push(row.index);
  };
  if (part.file !== undefined) sectionOf(part.file);
  for (const row of rows.filter(it => it.kind === 'line')) {
    add(sectionOf(row.file ?? 0, row.inlined), row, row);
    if (row.inlined !== undefined) add(sectionOf(row.callFile ?? 0), row, { line: row.callLine });
  }
  return [...sections.values()].sort((a, b) => Number(a.name !== undefined) - Number(b.name !== undefined) || b.weight - a.weight);
}

/**
 * @param {Scene} scene
 * @param {Code['files'][number]} file
 */
function remarkOnFile({ profile }, file) {
  if (profile.omitsSource || !file.name) return '';
  if (file.problem) return `The file could not be read: ${file.problem}. Export with --search DIR if it is elsewhere.`;
  return file.isNewer ? 'The file has changed since the recording, so these may not be the lines that ran.' : '';
}

/**
 * @param {Scene} scene
 * @param {Part} part
 * @param {Section} section
 * @param {Map<string, string>} texts
 * @returns {Entry[]}
 */
function sectionEntries(scene, part, { file, name, places }, texts) {
  const lines = new Map(places);
  /** @type {(first: number, last: number) => void} */
  const addLines = (first, last) => {
    for (let line = first; line <= last; line++) {
      const text = texts.get(`${file}:${line}`);
      if (text !== undefined) lines.set(`${line}:0`, { kind: 'source', line, column: 0, ...places.get(`${line}:0`), text });
    }
  };
  const hasExtent = name === undefined && file === part.file;
  if (hasExtent) addLines(part.firstLine ?? 0, (part.lastLine ?? 0) + 1);
  for (const { line, column } of places.values()) {
    if (line && !column && !hasExtent) addLines(line - CONTEXT_LINES, line + CONTEXT_LINES);
  }
  const sorted = [...lines.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  const indent = Math.min(...sorted.filter(it => it.text).map(it => it.text.search(/[^ ]/)));
  const known = scene.counts.code.files[file];
  const remark = name === undefined || !known.problem ? remarkOnFile(scene, known) : '';
  return [
    { kind: 'section', text: name === undefined ? known.name : `Inlined: ${name}`, remark: name === undefined ? '' : known.name },
    ...remark ? [{ kind: 'remark', text: remark }] : [],
    ...sorted.flatMap((it, i) => [
      ...i && sorted[i - 1].line && it.line > sorted[i - 1].line + 1 && it.text ? [{ kind: 'fold', text: '⋯' }] : [],
      it.line ? { ...it, gutter: it.column ? `${it.line}:${it.column}` : String(it.line), text: it.text.slice(indent) } :
        { ...it, text: '', remark: 'code with no line' }]),
  ];
}

/**
 * The first row of a line may come between two cold stretches.
 * @param {LinkedRow[]} rows
 */
function joinFolds(rows) {
  /** @type {LinkedRow[]} */
  const joined = [];
  for (const row of rows) {
    const last = row.kind === 'fold' && joined.at(-1)?.kind === 'fold' ? joined.pop() : undefined;
    joined.push(last ? { ...row, count: (last.count ?? 0) + (row.count ?? 0), weight: last.weight + row.weight } : row);
  }
  return joined;
}

/**
 * @param {Scene} scene
 * @param {Part} part
 * @param {LinkedRow[]} rows
 * @returns {{title: string, entries: Entry[]}[]}
 */
function panesOf(scene, part, rows) {
  const texts = new Map(scene.counts.code.lines.map(({ file, line, text }) => [`${file}:${line}`, text]));
  const hasLines = rows.some(row => row.kind === 'line');
  /** @type {(row: LinkedRow) => Entry} */
  const entryOf = row => ({ kind: row.kind, text: row.text ?? '', weight: row.weight, rows: [row.index] });
  const ops = rows.filter(row => row.kind === 'op').map(row =>
    ({ ...entryOf(row), gutter: row.bytecode === undefined ? '' : `@${row.bytecode}`, text: row.text || '(no op)' }));
  const instructions = joinFolds(rows.filter(row => row.kind !== 'line' && row.kind !== 'op')).map(row => {
    if (row.kind === 'fold') return { kind: 'fold', text: `⋯ ${formatPlural(row.count ?? 0, 'cold instruction')}`, weight: row.weight };
    if (row.kind === 'label') return { kind: 'label', text: `${row.text}:` };
    const remark = [row.target, row.isPatched && 'patched'].filter(Boolean).join(', ');
    return { ...entryOf(row), gutter: `+0x${row.offset?.toString(16)}`, remark };
  });
  return [
    { title: scene.profile.omitsSource ? 'Lines (the source text was left out)' : 'Source',
      entries: hasLines ? groupLines(part, rows).flatMap(section => sectionEntries(scene, part, section, texts)) : [] },
    { title: 'IR', entries: ops },
    { title: 'Instructions', entries: [...part.noCode ? [{ kind: 'remark', text: `There are only offsets, since ${part.noCode}.` }] : [], ...instructions] },
  ].filter(pane => pane.entries.length);
}

/** @param {HTMLElement} line */
function centreLine(line) {
  const scroller = /** @type {HTMLElement} */ (line.closest('.lines'));
  const isShown = line.offsetTop >= scroller.scrollTop && line.offsetTop + line.offsetHeight <= scroller.scrollTop + scroller.clientHeight;
  if (!isShown) scroller.scrollTop = line.offsetTop - scroller.clientHeight / 2;
}

/**
 * @param {Scene} scene
 * @param {Part} part
 * @param {(hits?: number[]) => number} weigh
 */
function makePanes(scene, part, weigh) {
  const rows = linkRows(part, weigh);
  const whole = weigh(part.hits);
  const panes = panesOf(scene, part, rows).map(({ title, entries }) => ({
    title, lines: entries.map(entry => ({ entry, element: makeLine(entry, whole) })),
  }));
  /** @param {(entry: Entry) => boolean} isWanted */
  const showHottest = isWanted => panes.forEach(({ lines }) => {
    const wanted = lines.filter(line => line.entry.rows && isWanted(line.entry));
    if (wanted.length) centreLine(wanted.reduce((a, b) => (b.entry.weight ?? 0) > (a.entry.weight ?? 0) ? b : a).element);
  });
  const allLines = panes.flatMap(pane => pane.lines);
  for (const { entry, element } of allLines.filter(line => line.entry.rows)) {
    asChoice(element, () => {
      const related = new Set(entry.rows?.flatMap(index => [index, ...rows[index].above, ...rows[index].below]));
      const isRelated = (/** @type {Entry} */ other) => other.rows?.some(index => related.has(index)) ?? false;
      for (const line of allLines) line.element.classList.toggle('related', isRelated(line.entry));
      showHottest(other => other.kind !== entry.kind && isRelated(other));
    });
  }
  const element = make('div.panes', ...panes.map(({ title, lines }) => make(`section.${lines.at(-1)?.entry.kind === 'op' ? 'ir' : 'pane'}`,
    make('h3', title), make('div.lines', makeNavigable(fill(make('div'), lines.map(line => line.element)))))));
  return { element, scroll: () => showHottest(() => true) };
}

/**
 * @param {Entry} entry
 * @param {number} whole
 */
function makeLine({ kind, gutter, text, remark, weight }, whole) {
  if (kind === 'section' || kind === 'remark') return make(`div.line.${kind}`, make('span', text), make('small', remark));
  const line = make(`div.line.${kind}`, make('span.share', weight ? formatShare(weight, whole, 1) : ''),
    make('span.gutter', gutter), make('span.text', text), remark && make('small', remark));
  if (weight) line.style.backgroundColor = `rgb(var(--heat) / ${0.06 + 0.5 * Math.sqrt(weight / whole)})`;
  return line;
}

/**
 * @param {Scene} scene
 * @param {Part[]} parts
 * @param {Part} chosen
 * @param {(hits?: number[]) => number} weigh
 */
function makePartButtons({ counts }, parts, chosen, weigh) {
  return make('div.parts', ...parts.map((part, i) => {
    const button = make('button', makeSwatch(colourOf(part.tier)),
      `${part.tier || 'Code'}${part.inlinedIn === undefined ? '' : ` in ${part.inlinedIn.slice(0, 40) || '<anonymous>'}`} `,
      make('b', formatWeight(weigh(part.hits), counts.recording)), make('small', ` ${formatCount(part.bytes)} bytes`));
    button.setAttribute('aria-pressed', String(part === chosen));
    button.onclick = () => {
      navigate({ part: String(i) });
      /** @type {HTMLElement} */ (byId('code').querySelectorAll('.parts button')[i]).focus();
    };
    return titled(button, part.copies > 1 ? `${part.copies} identical compilations` : 'One compilation');
  }));
}

/** @param {Scene} scene */
export function showCode(scene) {
  const { code } = scene.counts;
  const listing = code.functions?.find(it => it.fn === scene.selected || scene.selected < 0);
  if (!listing) {
    const count = code.functions?.length;
    const reason = code.problem ? `This page has no code, since ${code.problem}.` : !count ? 'No sample is in JIT code that was recorded.' :
      `This page has the code of the ${count > 1 ? `${count} hottest functions` : 'hottest function'} that a JIT compiled. The others are grey in the table.`;
    fill(byId('code'), [scene.selected >= 0 && makeFunctionHeading(scene, scene.selected), make('p.empty', reason)]);
    return;
  }
  const hits = weighHits(scene.counts);
  const weigh = (/** @type {number[]} */ list = []) => list.reduce((sum, hit) => sum + (hits.get(hit) ?? 0), 0);
  const part = listing.parts[Number(scene.state.part)] ?? listing.parts[0];
  const panes = makePanes(scene, part, weigh);
  const remarks = ["Shares are of this compilation's time.",
    code.isSkidCorrected && 'Samples land late, so each counts for the instruction before.',
    listing.partCount > listing.parts.length && `These are the hottest ${listing.parts.length} of ${listing.partCount} sampled compilations.`];
  fill(byId('code'), [makeFunctionHeading(scene, listing.fn), makePartButtons(scene, listing.parts, part, weigh),
    panes.element, make('p.footnote', remarks.filter(Boolean).join(' '))]);
  panes.scroll();
}
