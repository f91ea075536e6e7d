/* For LLVM's lli. Runs for 0.8 s of CPU time. */
#include <time.h>

long leaf_hot(int n);
long mid(int n);

__attribute__((noinline)) long leaf_hot(int n)
{
	volatile long s = 0;

	for (int i = 0; i < n; i++)
		s = (s * 31 + i) % 1000003; /* hot line */
	return s;
}

__attribute__((noinline)) long mid(int n)
{
	return leaf_hot(n) + 1;
}

int main(void)
{
	long s = 0;

	while (clock() < CLOCKS_PER_SEC * 8 / 10)
		s += mid(20000);
	return s == 42;
}
