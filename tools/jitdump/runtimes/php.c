/* PHP, with OPcache's JIT. */
#include "runtimes/runtimes.h"

#define PHP_SETTING(line)                                                  \
	{                                                                  \
		ROUTE_PHP_INI, "PHP_INI_SCAN_DIR", .text = "opcache." line \
	}

/* Our file is read after the user's, so it must be silent on what those have turned on. */
#define PHP_DEFAULT(name, value, ...)                                                            \
	{                                                                                        \
		ROUTE_PHP_INI, "PHP_INI_SCAN_DIR", "opcache." name "=" value, __VA_ARGS__,       \
			.probe = LIST("-r", "exit((int)!in_array((string)ini_get('opcache." name \
					    "'), ['', '0', 'off', 'disable'], true));")          \
	}

/*
 * "number$name$line". The line is where the trace starts, not where the function does. But all
 * closures have one name, so that only their lines tell them apart.
 */
static bool split_php_trace(struct symbol_parts *parts)
{
	const char *dollar = find_text(parts->name, "$");
	uint32_t line;

	if (!dollar)
		return false;
	parts->name.start = dollar + 1;
	if (!take_last_number(&parts->name, '$', &line))
		return false;
	if (take_suffix(&(struct text){ parts->name.start, parts->name.end }, "{closure}"))
		parts->line = line;
	return true;
}

const struct runtime php_runtime = {
	.name = "php",
	.programs = LIST("php"),
	.others = LIST("php-cgi", "php-fpm"),
	.switches = SWITCHES(
		PHP_SETTING("enable_cli=1"), PHP_SETTING("file_update_protection=0"),
		PHP_DEFAULT("jit", "tracing", .effect = "this turns PHP's JIT on"),
		PHP_DEFAULT("jit_buffer_size", "64M",
			    .effect = "this gives PHP's JIT the memory that it needs to run"),
		PHP_DEFAULT("jit_debug", "0x30", .is_harmless = true)),
	.advice = "start it with -d opcache.jit_debug=0x30",
	.libraries = LIST("libphp*", "opcache.so"),
	.stack_dump_size = 65528,
	.host_function = "execute_ex",
	.roles.native = RULES(
		{ "execute_ex", JD_ROLE_UNNAMED_GUEST }, { "zend_gc_collect_cycles", JD_ROLE_GC },
		{ "compile_file", JD_ROLE_COMPILER }, { "zend_jit_trace_hot_*", JD_ROLE_COMPILER }),
	.spellings = SPELLINGS({ "TRACE-", "", "Trace", split_php_trace },
			       { "JIT$$", "", "Stub", NULL }, { "JIT$", "", "", NULL }),
};
