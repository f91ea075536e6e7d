#include "profiler/sampler/signals.h"

struct held_signal {
	int number;
	bool is_ours;
	struct sigaction hosts;
};

static struct held_signal quiet = { .number = SIGURG }, loud = { .number = SIGPROF };

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool handler_is_ours(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == jd_take_sample;
}

static bool take(struct held_signal *held)
{
	struct sigaction ours = { .sa_sigaction = jd_take_sample,
				  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };

	/* Another handler could suspend the thread, or jump away, in the middle of a sample. */
	sigfillset(&ours.sa_mask);
	if (sigaction(held->number, NULL, &held->hosts) || has_handler(&held->hosts) ||
	    sigaction(held->number, &ours, &held->hosts))
		return false;
	/* The host may have come between the two calls. */
	if (has_handler(&held->hosts))
		sigaction(held->number, &held->hosts, NULL);
	return !has_handler(&held->hosts);
}

static bool take_quiet(void)
{
	quiet.number = SIGURG;
	if (take(&quiet))
		return true;
	quiet.number = SIGWINCH;
	return take(&quiet);
}

int jd_signals_take(void)
{
	loud.is_ours = take(&loud);
	quiet.is_ours = loud.is_ours && take_quiet();
	return loud.is_ours ? 0 : -EBUSY;
}

/* Ignoring it first drops what is pending. */
static void give_back(struct held_signal *held)
{
	held->is_ours = false;
	if (!handler_is_ours(held->number))
		return;
	sigaction(held->number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
	sigaction(held->number, &held->hosts, NULL);
}

void jd_signals_give_back(void)
{
	give_back(&quiet);
	give_back(&loud);
}

/* A host that has reset a quiet signal wants nothing to come of it, which our handler respects. */
bool jd_signals_check(void)
{
	int had_quiet = quiet.is_ours ? quiet.number : 0;
	bool had_loud = loud.is_ours;

	quiet.is_ours = handler_is_ours(quiet.number) || take_quiet();
	loud.is_ours = handler_is_ours(SIGPROF);
	return (quiet.is_ours ? quiet.number : 0) != had_quiet || loud.is_ours != had_loud;
}

static bool can_reach(const struct held_signal *held, uint64_t blocked)
{
	return held->is_ours && !(blocked >> (held->number - 1) & 1);
}

int jd_signal_for(uint64_t blocked)
{
	if (!can_reach(&quiet, blocked) && can_reach(&loud, blocked))
		return SIGPROF;
	return quiet.is_ours ? quiet.number : loud.is_ours ? SIGPROF : 0;
}
