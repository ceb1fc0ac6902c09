"""Real ports: each wrong one is rejected with its own cause, and each right one accepted."""

import math
from pathlib import Path

import numpy as np
import pytest

from tandemfit import JuliaFunction, compare

PORTS = Path(__file__).with_name("ports.jl")
random = np.random.default_rng(7)
x, y = random.normal(size=(2, 12))
a, b = random.normal(size=(2, 4, 4))
whole = np.array([-7, 12, -13, 4, 9, -1])
centred = random.normal(size=20_000)
centred -= centred.mean()
orthogonal = np.linalg.qr(random.normal(size=(60, 8)))[0]
hilbert = 1 / (1 + np.add.outer(np.arange(7), np.arange(7)))
INDEX = "an index off by one"

# name: (reference, arguments, the cause of the wrong port's failure)
PAIRS = {
    "outer": (np.outer, (x, y[:5]), "a transpose"),
    "fold": (lambda x: x.reshape(3, -1), (x,), "the reshape order"),
    "flatten": (np.ravel, (a[:3],), "the reshape order"),
    "column_sums": (lambda a: a.sum(axis=0), (a,), "the other axis"),
    "column_means": (lambda a: a.mean(axis=0), (a,), "an extra axis"),
    "largest_place": (np.argmax, (x,), INDEX),
    "positive_places": (lambda x: np.flatnonzero(x > 0), (x,), INDEX),
    "element": (lambda x, i: x[i], (x, 0), INDEX),
    "gather": (lambda x, places: x[places], (x, np.array([3, 1, 8])), INDEX),
    "window": (lambda x, start, stop: x[start:stop], (x, 2, 6), "the end point of a range"),
    "total": (np.sum, (x,), INDEX),
    "remainder": (lambda x, m: x % m, (whole, 5), "the sign of a remainder"),
    "wrap_angle": (lambda x: x % 360, (300 * x,), "the sign of a remainder"),
    "quotient": (lambda x, m: x // m, (whole, 5), "integer division of negatives"),
    "factorial": (math.factorial, (25,), "integer overflow"),
    "power": (pow, (3, 50), "integer overflow"),
    "variance": (np.var, (x,), "the variance's divisor"),
    "deviation": (np.std, (x,), "the variance's divisor"),
    "descending": (lambda x: x.argsort(stable=True)[::-1], (abs(x.round()),), "the order of ties"),
    "ascending": (lambda x: x.argsort(stable=True), (np.array([0, -0.0, 1]),), "negative zero"),
    "count_up": (np.arange, (6,), "the end point of a range"),
    "roots": (np.sqrt, (x,), "a domain error"),
    "largest": (max, (np.array([1.0, np.nan, 3.0]),), "the handling of NaN"),
    "draws": (lambda seed: np.random.default_rng(seed).random(5), (1,), "random streams"),
    "exponentials": (np.exp, (x,), "single precision"),
    "average": (np.mean, (x,), "single precision"),
    "ordered": (np.sort, (x,), "a change in place"),
    "product": (np.multiply, (a, b), "a matrix product"),
    "inner": (np.dot, (x + 1j * y, y - 2j * x), "a complex conjugate"),
    "logarithms": (lambda x: np.log(abs(x)), (x,), "a constant factor"),
    "rounded": (np.round, (np.array([0.5, 1.5, 2.5, 3.2]),), "the rounding of halves"),
    "halves": (lambda x: x / 2, (whole,), "a dropped fraction"),
    "characters": (len, ("naïve café",), "text beyond ASCII"),
    "tiny": (lambda x: 1e-9 * x, (1.0,), None),
    "mixed": (lambda x: np.array([1e12, 1e-3]) * x[0], (x,), None),
    "positives": (lambda x: np.sum(x > 0), (np.array([2.0, 0.0, -1.0, 5.0]),), None),
    "spread": (np.var, (1e7 + x,), None),
}
RIGHT = {name: pair[:2] for name, pair in PAIRS.items() if name != "draws"} | {
    "cancelling_total": (np.sum, (centred,)),
    "single_total": (np.sum, (centred.astype(np.float32),)),
    "gram": (lambda a: a.T @ a, (orthogonal,)),
    "single_gram": (lambda a: a.T @ a, (orthogonal.astype(np.float32),)),
    "centred_total": (lambda x: np.sum(x - x.mean()), (centred[:200] + 3,)),
    "solve": (np.linalg.solve, (hilbert, hilbert.sum(axis=1))),
    "summary": (lambda x: {"mean": x.mean(), "size": len(x)}, (x,)),
    "sort_in_place": (lambda x: x.sort(), (x,)),
}
pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered in sqrt")


@pytest.mark.parametrize("name", PAIRS)
def test_a_wrong_port_is_rejected_for_its_own_cause(name):
    reference, arguments, cause = PAIRS[name]
    verdict = compare(reference, JuliaFunction(PORTS, f"Wrong.{name}"), [arguments])
    assert verdict.failure
    assert verdict.speedup is None
    assert (verdict.cause and verdict.cause.name) == cause, str(verdict.failure)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_port_is_accepted(name):
    reference, arguments = RIGHT[name]
    verdict = compare(reference, JuliaFunction(PORTS, f"Right.{name}"), [arguments], timing=False)
    assert verdict.ok, str(verdict)
