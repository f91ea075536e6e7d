// Loads the profile, and redraws the parts of the page that a change in the fragment bears on.
import { showCode } from './code.js';
import { chooseColours } from './colours.js';
import { showEvents, showFunction } from './details.js';
import { byId, hideTooltip } from './dom.js';
import { setUpFlame, showFlame } from './flame.js';
import { markSelectedRow, showFunctions } from './functions.js';
import { loadProfile } from './model.js';
import { sceneMaker } from './scene.js';
import { readState, remembering } from './state.js';
import { setUpSummary, showSummary, showSwitch } from './summary.js';
import { setUpTimeline, showTimeline } from './timeline.js';

const PANELS = new Map(Object.entries({ flame: showFlame, function: showFunction, code: showCode, events: showEvents }));

async function startPage() {
  const profile = await loadProfile(byId('data').textContent ?? '');
  const sceneOf = sceneMaker(profile);
  const [whenTimelineChanges, whenTableChanges, whenPanelChanges] = [remembering(), remembering(), remembering()];
  const darkTheme = matchMedia('(prefers-color-scheme: dark)');

  function redraw() {
    const scene = sceneOf(readState());
    const { state, allCounts, counts, matches, selected } = scene;
    const tab = PANELS.has(state.tab) ? state.tab : 'flame';
    const looks = `${innerWidth} ${innerHeight} ${devicePixelRatio} ${darkTheme.matches}`;
    hideTooltip();
    showSummary(scene);
    showSwitch('tabs', 'tab', tab);
    showSwitch('sides', 'side', counts === allCounts[0] ? 'before' : 'after');
    document.body.dataset.tab = tab;
    for (const id of PANELS.keys()) byId(id).hidden = id !== tab;
    whenTimelineChanges([allCounts, selected, looks], () => showTimeline(scene));
    whenTableChanges([counts, matches, state.sort], () => showFunctions(scene));
    markSelectedRow(selected);
    whenPanelChanges([tab, counts, matches, selected, state.zoom, state.invert, state.unfold, state.part, looks], () => PANELS.get(tab)?.(scene));
  }

  document.body.classList.add('ready');
  chooseColours(profile);
  setUpSummary(profile);
  setUpTimeline(profile);
  setUpFlame();
  addEventListener('popstate', redraw);
  addEventListener('resize', redraw);
  darkTheme.addEventListener('change', redraw);
  redraw();
}

byId('failure').textContent = 'Opening the profile…';
startPage().catch(error => {
  document.body.classList.remove('ready');
  byId('failure').textContent = `This profile can't be shown. The file may have been cut short, or the browser may be older than 2023. (${error})`;
});
