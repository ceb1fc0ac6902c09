"""Arithmetic in twice the working precision, on pairs of floats that stand for their sum.

Ogita, Rump and Oishi, "Accurate sum and dot product", SIAM J. Sci. Comput. 2005.
"""

import numpy as np

from tandemfit.reference.sample import Floats

Pair = tuple[Floats, Floats]


def two_sum(a: Floats, b: Floats) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def two_product(a: Floats, b: Floats) -> Pair:
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def sum_rows(high: Floats, low: Floats) -> Pair:
    """The sum over the first axis, by adding neighbours until one row is left."""
    rest = low.sum(axis=0)
    while len(high) > 1:
        half = len(high) // 2
        total, carry = two_sum(high[:half], high[half : 2 * half])
        high, rest = np.concatenate([total, high[2 * half :]]), rest + carry.sum(axis=0)
    return two_sum(high[0], rest)


def _halves(a: Floats) -> Pair:
    stretched = a * (2.0**27 + 1)
    high = stretched - (stretched - a)
    return high, a - high
