# shellcheck shell=bash
# The tests of V8's log and frames again, with conda-forge's node.
# shellcheck source=tests/e2e/command/v8_log_test.sh
. "$ROOT/tests/e2e/command/v8_log_test.sh"
# shellcheck source=tests/e2e/command/call_frames_test.sh
. "$ROOT/tests/e2e/command/call_frames_test.sh"

need "$BUILD/deps/runtimes/bin/node"
PATH=$BUILD/deps/runtimes/bin:$PATH
