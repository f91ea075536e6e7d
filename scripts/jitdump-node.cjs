// `jitdump record` has node load this first. It turns on the parts of V8's log that tell which
// calls were inlined and why code was deoptimised, which NODE_OPTIONS itself may not do.
'use strict';

const fs = require('fs');

/**
 * V8 prints each deoptimisation too, to standard output unless it is given a regular file, and it
 * aborts if it can't open that. This one has no name to lose, and stays open to any user that the
 * program may become.
 * @returns {string} its path
 */
function openScratchFile() {
  const path = `${require('os').tmpdir()}/jitdump-deopts-${process.pid}-${Date.now()}`;
  const descriptor = fs.openSync(path, 'wx');
  fs.unlinkSync(path);
  fs.fchmodSync(descriptor, 0o666);
  const lastingPath = `/proc/self/fd/${descriptor}`;
  fs.closeSync(fs.openSync(lastingPath, 'a'));
  return lastingPath;
}

function turnLogOn() {
  const v8 = require('v8');
  const given = process.execArgv.join(' ');
  if (/--(log|prof)/.test(given)) return;
  // Where V8 could not make its log, it logs to standard output.
  if (!fs.readdirSync('.').some(name => name.endsWith(`-${process.pid}-v8.log`))) return;
  v8.setFlagsFromString('--log-code');
  // Logging the scripts' text takes longer than compiling them does, but before node 20 the
  // positions come only with it.
  if (parseInt(process.versions.v8) >= 11) {
    v8.setFlagsFromString('--no-log-source-code');
    v8.setFlagsFromString('--log-source-position');
  } else {
    v8.setFlagsFromString('--log-source-code');
  }
  if (/--(trace|print|redirect|no-log-deopt)/.test(given.replace(/--trace-(warnings|deprecation|uncaught)/g, ''))) return;
  v8.setFlagsFromString(`--redirect-code-traces-to=${openScratchFile()}`);
  v8.setFlagsFromString('--redirect-code-traces');
  v8.setFlagsFromString('--log-deopt');
}

try {
  // The flags are the whole process's.
  if (process.release.name === 'node' && !process.versions.bun && !process.versions.deno &&
      require('worker_threads').isMainThread) turnLogOn();
} catch {
  // The program runs whatever becomes of its profile.
}
