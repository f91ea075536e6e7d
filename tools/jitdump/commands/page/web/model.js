// The data that the command wrote into the page, and the trees of stacks that are made from it.
// Times are nanoseconds since the first sample. Weights are nanoseconds, or counts of an event.
// `fn` is always an index into the functions, and `tier` one into the tiers.

/**
 * @typedef {object} Profile
 * @property {Recording[]} recordings one, or the two that are compared
 * @property {View[]} views
 * @property {Code[]} code for each recording
 * @property {{name: string, shorter?: string, shortest?: string, place: string}[]} functions
 * @property {{name: string}[]} tiers
 * @property {boolean} omitsSource
 * @property {string} version
 */

/**
 * The lists of numbers have an entry for each sample, in the order of time. In a large recording a
 * sample stands for `count` of them.
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} title
 * @property {string} event
 * @property {'cpu' | 'wall' | 'events'} unit
 * @property {boolean} hasTimes
 * @property {boolean} prefersGuest
 * @property {number} samples
 * @property {number} lostSamples
 * @property {string} messages the command's warnings, a line each
 * @property {string} hints likewise
 * @property {{pid: number, tid: number, name: string, process: string, weight: number}[]} threads
 * @property {{name: string, isGuest: boolean, weight: number}[]} bands where time went
 * @property {number[]} timeStep since the sample before
 * @property {number[]} time added by loadProfile()
 * @property {number[]} thread
 * @property {number[]} band
 * @property {number[]} weight
 * @property {number[]} count
 * @property {number[]} isWait such a sample lasts for its weight
 */

/**
 * @typedef {object} View
 * @property {'all' | 'guest'} name
 * @property {Side[]} sides for each recording
 * @property {{fn: number, verdict: string, remark: string}[]} [changes] of the whole recordings
 */

/**
 * @typedef {object} Side
 * @property {number[]} stacks three numbers each: how far back its caller is (0 for none), its
 *     function, and twice its tier plus one if it is inlined
 * @property {number[]} stack of each sample
 * @property {number[]} [wholeTotals] where samples were left out: function, self and total
 * @property {string} messages
 * @property {Compilation[]} compilations
 * @property {CodeEvent[]} events
 * @property {number} compilationCount with those that were left out
 * @property {number} eventCount likewise
 * @property {Tree} [tree] added by treeOf()
 */

/**
 * @typedef {{fn: number, tier: number, time: number, bytes: number, weight: number, took?: number,
 *     end?: string, endTime?: number, reason?: string}} Compilation
 * @typedef {{time: number, kind: string, reason?: string, fn?: number, place?: string}} CodeEvent
 */

/**
 * A hit is a place in JIT code that was sampled.
 * @typedef {object} Code
 * @property {string} [problem] why it has nothing else
 * @property {boolean} isSkidCorrected
 * @property {{fn: number, partCount: number, parts: Part[]}[]} [functions] the hottest first
 * @property {{name: string, problem: string | null, isNewer: boolean}[]} files
 * @property {{file: number, line: number, text: string}[]} lines
 * @property {number[]} [hit] of each sample; 0 if no listing has it
 */

/**
 * A function's part of one compilation. A line has the ops after it, and an op the code after it.
 * @typedef {{tier: string, bytes: number, copies: number, inlinedIn?: string, noCode?: string,
 *     file?: number, firstLine?: number, lastLine?: number, hits: number[], rows: Row[]}} Part
 * @typedef {{kind: 'line' | 'op' | 'label' | 'code' | 'fold', text?: string, hits?: number[],
 *     file?: number, line?: number, column?: number, inlined?: string, callFile?: number,
 *     callLine?: number, bytecode?: number, offset?: number, target?: string, isPatched?: boolean,
 *     count?: number}} Row
 */

/**
 * Stacks by their numbers. A caller has a lower number than its callees, but for the root, which
 * is the last. -1 ends a list of callees.
 * @typedef {object} Tree
 * @property {number} root
 * @property {number} deepest the most frames in a stack
 * @property {Int32Array} caller
 * @property {Int32Array} firstCallee
 * @property {Int32Array} nextCallee
 * @property {Int32Array} fn
 * @property {Int32Array} tier
 * @property {Uint8Array} isInlined
 * @property {Uint8Array} isOutermost none of its callers is the same function
 */

/**
 * @param {string} encoded
 * @returns {Promise<Profile>}
 */
export async function loadProfile(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  /** @type {Profile} */
  const profile = await new Response(stream).json();
  for (const recording of profile.recordings) {
    let time = 0;
    recording.time = recording.timeStep.map(step => time += step);
  }
  return profile;
}

/**
 * It uses no recursion, since a stack may be deeper than the browser's own.
 * @param {Tree} tree
 * @param {number} functionCount
 */
function markOutermost({ root, caller, firstCallee, nextCallee, fn, isOutermost }, functionCount) {
  const open = new Int32Array(functionCount);
  for (let node = firstCallee[root]; node >= 0;) {
    isOutermost[node] = Number(!open[fn[node]]++);
    let next = firstCallee[node];
    for (; next < 0 && node !== root; node = caller[node]) {
      open[fn[node]]--;
      next = nextCallee[node];
    }
    node = next;
  }
}

/**
 * @param {Profile} profile
 * @param {Side} side
 */
export function treeOf(profile, side) {
  if (side.tree) return side.tree;
  const root = side.stacks.length / 3;
  const numbers = () => new Int32Array(root + 1).fill(-1);
  const tree = {
    root, deepest: 0, caller: numbers(), firstCallee: numbers(), nextCallee: numbers(), fn: numbers(),
    tier: numbers(), isInlined: new Uint8Array(root), isOutermost: new Uint8Array(root),
  };
  const depths = new Int32Array(root + 1);
  for (let node = 0; node < root; node++) {
    const distance = side.stacks[3 * node];
    const caller = tree.caller[node] = distance ? node - distance : root;
    tree.nextCallee[node] = tree.firstCallee[caller];
    tree.firstCallee[caller] = node;
    tree.deepest = Math.max(tree.deepest, depths[node] = depths[caller] + 1);
    tree.fn[node] = side.stacks[3 * node + 1];
    tree.tier[node] = side.stacks[3 * node + 2] >> 1;
    tree.isInlined[node] = side.stacks[3 * node + 2] & 1;
  }
  markOutermost(tree, profile.functions.length);
  return side.tree = tree;
}
