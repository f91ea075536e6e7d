/* For a JIT to compile: outer calls mid, which has leaf inlined. It refers to nothing outside
 * itself. */
long outer(long rounds);

__attribute__((always_inline)) static inline long leaf(long s)
{
	for (long i = 0; i < 20000; i++)
		s = (s * 31 + i) % 1000003; /* hot line */
	return s;
}

__attribute__((noinline)) static long mid(long s)
{
	volatile char frame[300];

	frame[s & 255] = 1;
	return leaf(s) + frame[s & 255]; /* calls leaf */
}

__attribute__((noinline)) long outer(long rounds)
{
	long s = 0;

	while (rounds--)
		s = mid(s);
	return s;
}

int main(void)
{
	volatile long rounds = 6000;

	return outer(rounds) < 0;
}
