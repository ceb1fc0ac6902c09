import numpy as np
import pytest

from tandemfit.data.generators import regression
from tandemfit.methods.columns import Columns
from tandemfit.reference.sample import Sample


@pytest.mark.parametrize("rows", [5, 50, 20_000])
@pytest.mark.parametrize("offset", [0.0, 1e9])
@pytest.mark.parametrize("weighted", [False, True])
def test_moments(rows, offset, weighted):
    X, y = regression("skewed columns", rows, 7)
    weight = np.random.default_rng(0).uniform(0.1, 2, rows) if weighted else None
    X = (X + offset) - offset
    columns = Columns(Sample(X + offset, y, weight), True)
    mean = np.average(X, axis=0, weights=weight)
    assert columns.mean == pytest.approx(mean + offset, rel=1e-12)
    assert columns.deviation**2 == pytest.approx(
        np.average((X - mean) ** 2, axis=0, weights=weight), rel=1e-10
    )
    assert columns.rank == min(7, rows - 1)


@pytest.mark.parametrize(("kind", "rank"), [("normal", 8), ("one-hot", 7), ("correlated", 8)])
@pytest.mark.parametrize("rows", [100, 20_000])
def test_the_gram_matrix_is_solved_on_its_range(kind, rank, rows):
    X, y = regression(kind, rows, 8)
    columns, centered = Columns(Sample(X, y), True), X - X.mean(axis=0)
    assert columns.rank == rank
    assert Columns(Sample(X, y), False).rank == 8
    solution = columns.solve_gram(columns.correlate(y))
    assert centered @ solution == pytest.approx(
        centered @ np.linalg.lstsq(centered, y)[0], abs=1e-8
    )
