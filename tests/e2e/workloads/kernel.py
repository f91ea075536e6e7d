"""A Numba kernel. Numba writes neither a map nor a dump."""
import numba
import numpy


@numba.njit
def kernel(values):
    total = 0.0
    for k in range(600):
        for value in values:
            total += value * value / (k + 1.0)  # hot line
    return total


kernel(numpy.random.rand(2_000_000))
