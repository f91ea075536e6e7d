#include "runtimes/roles.h"

#include "support/memory.h"

#include <fnmatch.h>
#include <strings.h>

/* In any JIT, code of these tiers is not the guest's. */
static const char *const runtime_tiers[] = { "Stub", "Builtin",     "Trampoline", "Thunk",
					     "IC",   "InlineCache", "Runtime" };

/* Most patterns fail at their first letter, and a profile asks for each of its addresses. */
static bool matches(const char *pattern, const char *text)
{
	return !strncmp(pattern, text, strcspn(pattern, "*?[")) &&
	       !fnmatch(pattern, text, FNM_NOESCAPE);
}

static const struct role_rule *find_rule(const struct role_rule *rules, const char *text)
{
	for (; rules && rules->pattern; rules++) {
		if (matches(rules->pattern, text))
			return rules;
	}
	return NULL;
}

static enum jd_role role_by_tier(const struct jd_function *function)
{
	for (size_t i = 0; i < JD_COUNT(runtime_tiers); i++) {
		if (!strcasecmp(function->tier, runtime_tiers[i]))
			return JD_ROLE_RUNTIME;
	}
	if (!strcasecmp(function->tier, "BytecodeHandler"))
		return JD_ROLE_INTERPRETER;
	return strcasecmp(function->name, "Interpreter") != 0 || function->file[0]
		       ? JD_ROLE_GUEST
		       : JD_ROLE_UNNAMED_GUEST;
}

enum jd_role role_of_jit_code(const struct runtime *runtime, const struct jd_function *function)
{
	char *text = xasprintf("%s: %s", function->tier, function->name);
	const struct role_rule *rule = runtime ? find_rule(runtime->roles.jit, text) : NULL;

	free(text);
	return rule ? rule->role : role_by_tier(function);
}

enum jd_role role_of_thread(const struct runtime *runtime, const char *name)
{
	const struct role_rule *rule = runtime ? find_rule(runtime->roles.threads, name) : NULL;

	return rule ? rule->role : JD_ROLE_RUNTIME;
}

enum jd_role role_of_native_code(const struct runtime *runtime, const char *name)
{
	const struct role_rule *rule = runtime ? find_rule(runtime->roles.native, name) : NULL;

	/* A program that we don't know may embed any runtime. */
	for (size_t i = 0; !runtime && !rule && runtimes[i] && strstr(name, "::"); i++) {
		rule = find_rule(runtimes[i]->roles.native, name);
		rule = rule && strstr(rule->pattern, "::") ? rule : NULL;
	}
	return rule ? rule->role : JD_ROLE_RUNTIME;
}

bool is_idle_stack(const char *names)
{
	for (size_t i = 0; runtimes[i]; i++) {
		for (const char *const *idle = runtimes[i]->roles.idle_stacks; idle && *idle;
		     idle++) {
			if (matches(*idle, names))
				return true;
		}
	}
	return false;
}
