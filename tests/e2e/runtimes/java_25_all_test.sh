# shellcheck shell=bash
# The tests of Java's frames again, with conda-forge's JDK.
export JAVA_HOME=$BUILD/deps/runtimes/lib/jvm
# shellcheck source=tests/e2e/runtimes/java_frames_test.sh
. "$ROOT/tests/e2e/runtimes/java_frames_test.sh"

need "$JAVA_HOME/bin/java"
