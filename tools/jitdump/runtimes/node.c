/* node, and the way that V8 spells names. */
#include "runtimes/v8.h"

#define HEADER_PAD 0xdeadbeefu

#define NODE_OPTION(name, ...)                                                             \
	{                                                                                  \
		ROUTE_OPTIONS, "NODE_OPTIONS", "--" name, .probe = LIST("--version"),      \
							  .is_harmless = true, __VA_ARGS__ \
	}
#define WITHOUT_FILES(name, ...)                                                          \
	{                                                                                 \
		ROUTE_ARGUMENT, NULL, "--" name, .when = IN_READ_ONLY_FOLDER, __VA_ARGS__ \
	}

/* Both a name ("get size") and a path may hold spaces. */
static const char *find_space_before_script(struct text text)
{
	static const char *const starts[] = { " file://", " node:", " http://", " https://", " /" };

	if (length_of(text) && *text.start == ' ')
		return text.start;
	for (size_t i = 0; i < JD_COUNT(starts); i++) {
		const char *space = find_text(text, starts[i]);

		if (space)
			return space;
	}
	return memrchr(text.start, ' ', length_of(text));
}

/* "o" marks on-stack replacement, and "'" code that is specialised for one context. */
static void take_tier_mark(struct symbol_parts *parts)
{
	static const struct {
		const char *mark, *tier;
	} marks[] = {
		{ "~", "Interpreter" }, { "^", "Baseline" },  { "+", "Maglev" },
		{ "o+", "Maglev" },     { "*", "Optimized" }, { "o*", "Optimized" },
	};

	for (size_t i = 0; i < JD_COUNT(marks); i++) {
		if (take_prefix(&parts->name, marks[i].mark)) {
			take_prefix(&parts->name, "'");
			parts->tier = text_of(marks[i].tier);
			return;
		}
	}
}

/* "*name script:line:column" */
static bool split_v8(struct symbol_parts *parts)
{
	struct text *name = &parts->name;

	take_tier_mark(parts);

	const char *space = find_space_before_script(*name);

	if (!space)
		return true;

	struct text script = { space + 1, name->end };

	if (take_position(&script, parts) || space == name->start) {
		parts->file = script;
		name->end = space;
	}
	return true;
}

/* "name-index" */
static bool split_wasm(struct symbol_parts *parts)
{
	uint32_t index;

	take_last_number(&parts->name, '-', &index);
	return true;
}

extern const struct runtime node_runtime;

/* A regular expression may hold line breaks, and so may a name. A script's position ends both. */
static bool symbol_may_continue(struct text symbol)
{
	struct symbol_parts ignored;

	if (take_prefix(&symbol, "RegExp:"))
		return true;
	for (const struct spelling *spelling = node_runtime.spellings; spelling->prefix;
	     spelling++) {
		if (spelling->split == split_v8 && take_prefix(&symbol, spelling->prefix))
			return !take_position(&symbol, &ignored);
	}
	return false;
}

static bool wrote(const struct jd_dump_header *header, const struct jd_load_record *load)
{
	(void)load;
	return header->pad == HEADER_PAD;
}

const struct runtime node_runtime = {
	.name = "node",
	.programs = LIST("node", "nodejs"),
	.others = LIST("npm", "npx", "yarn", "pnpm", "pnpx", "corepack"),
	.libraries = LIST("libnode.so*"),
	.main_thread_names = LIST("MainThread", "node-MainThread"),
	.switches = SWITCHES(
		NODE_OPTION("perf-prof", .when = IN_WRITABLE_FOLDER),
		/* V8's own profiler can deadlock with this. */
		NODE_OPTION("interpreted-frames-native-stack",
			    .unless = LIST("--cpu-prof", "--prof")),
		/* A node that may not read the file would refuse to start. */
		{ ROUTE_OPTIONS, "NODE_OPTIONS", "--require \"%s\"", "jitdump-node.cjs",
		  WITH_ADAPTER,
		  .unless = LIST("--permission", "--experimental-permission",
				 "--experimental-policy", "--build-snapshot") },
		/* A log that V8 can't create goes to standard output, and NODE_OPTIONS can't move
				   it. To V8, the name "+" means a temporary file. */
		WITHOUT_FILES(
			"perf-basic-prof",
			.effect =
				"node can't write its dump to this folder, so it writes a map, which has no lines"),
		WITHOUT_FILES("no-logfile-per-isolate", .key = "logfile"),
		WITHOUT_FILES("logfile=+", .key = "logfile=")),
	.adapter = "../share/jitdump/jitdump-node.cjs",
	.adapter_folder = DATADIR "/jitdump",
	.advice = "start it with --perf-prof",
	.spellings = SPELLINGS({ "JS:", "-liftoff", "Liftoff", split_wasm },
			       { "JS:", "-turbofan", "TurboFan", split_wasm },
			       { "Function:", "-liftoff", "Liftoff", split_wasm },
			       { "Function:", "-turbofan", "TurboFan", split_wasm },
			       { "JS:", "", "", split_v8 }, { "LazyCompile:", "", "", split_v8 },
			       { "Function:", "", "", split_v8 }, { "Script:", "", "", split_v8 },
			       { "Eval:", "", "", split_v8 },
			       { "InterpretedFunction:", "", "Interpreter", split_v8 },
			       { "Builtin:", "", "Builtin", NULL },
			       { "BytecodeHandler:", "", "BytecodeHandler", NULL },
			       { "RegExp:", "", "RegExp", NULL }, { "Stub:", "", "Stub", NULL }),
	.symbol_may_continue = symbol_may_continue,
	.wrote = wrote,
	.shifts_lines = true,
	.stray_files = &v8_stray_files,
	V8_FIELDS,
};
