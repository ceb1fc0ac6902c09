"""Least squares through `fit`, against scikit-learn."""

import pytest
from linear_peers import SIZES, features, race
from sklearn.linear_model import LinearRegression

from tandemfit import LinearRegressor


@pytest.mark.parametrize(("rows", "columns"), SIZES)
def test_least_squares(tandem, benchmark, rows, columns):
    X, score, random = features(rows, columns)
    peers = {"scikit-learn": ("sklearn", lambda _: LinearRegression())}
    model, y = LinearRegressor(n_jobs=1), random.normal(score)
    race(tandem, benchmark, "Least squares", model, peers, X, y)
