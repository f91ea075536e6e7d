// Native C++ with a namespace, a template and an inlined call. It runs for a fixed CPU time.
#include <ctime>

static volatile long sink;

namespace shapes
{
static inline __attribute__((always_inline)) void step(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = (sink * 31 + i) % 1000003; // hot line
}

template <typename T> struct Square {
	__attribute__((noinline)) void grow(T rounds);
};

template <typename T> void Square<T>::grow(T rounds)
{
	step(rounds);
}
} // namespace shapes

int main()
{
	while (std::clock() < CLOCKS_PER_SEC / 8)
		shapes::Square<long>().grow(sink % 2 + 100000);
}
