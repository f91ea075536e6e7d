/* Runtimes whose switch only the user can set, since it is an argument or weakens a sandbox. */
#include "runtimes/v8.h"

const struct runtime chromium_runtime = {
	.name = "chromium",
	.programs = LIST("chromium", "chromium-browser", "chrome", "google-chrome", "electron"),
	.advice =
		"start it with --no-sandbox --js-flags=\"--perf-prof --interpreted-frames-native-stack\"",
	.advised_options = LIST("--perf-prof", "--perf-basic-prof"),
	V8_FIELDS,
};

const struct runtime firefox_runtime = {
	.name = "firefox",
	.programs = LIST("firefox", "firefox-esr", "firefox-bin"),
	.advice = "use Firefox Nightly, since releases write no dump, and set IONPERF=func, "
		  "PERF_SPEW_DIR to a folder, and MOZ_DISABLE_CONTENT_SANDBOX=1",
	.advised_options = LIST("IONPERF"),
};

const struct runtime postgresql_runtime = {
	.name = "postgresql",
	.programs = LIST("postgres", "postmaster"),
	.others = LIST("pg_ctl"),
	.advice = "start it with -c jit_profiling_support=on",
	.advised_options = LIST("jit_profiling_support=on"),
};

const struct runtime wasmtime_runtime = {
	.name = "wasmtime",
	.programs = LIST("wasmtime"),
	.advice = "start it with --profile=jitdump",
	.advised_options = LIST("--profile"),
};

const struct runtime wasmer_runtime = {
	.name = "wasmer",
	.programs = LIST("wasmer"),
	.advice = "start it with --profiler=perfmap",
	.advised_options = LIST("--profiler"),
};

const struct runtime qemu_runtime = {
	.name = "qemu",
	.programs = LIST("qemu-x86_64", "qemu-aarch64", "qemu-riscv64", "qemu-arm",
			 "qemu-system-x86_64", "qemu-system-aarch64", "qemu-system-riscv64"),
	.advice = "start it with -jitdump, which needs QEMU 8 or later",
	.advised_options = LIST("-jitdump", "-perfmap"),
};

const struct runtime mono_runtime = {
	.name = "mono",
	.programs = LIST("mono", "mono-sgen"),
	/* Debian's and conda-forge's builds refuse --jitdump. */
	.advice = "start it with --jitmap",
	.advised_options = LIST("--jitmap", "--jitdump"),
};

const struct runtime dart_runtime = {
	.name = "dart",
	.programs = LIST("dart", "dartvm"),
	.advice = "start it with --generate-perf-jitdump",
	.advised_options = LIST("--generate-perf-jitdump"),
};
