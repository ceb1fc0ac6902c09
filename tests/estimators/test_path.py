import numpy as np
import pytest

from tandemfit import StableRegressor, bridge, datasets, stable_path
from tandemfit.data.generators import KINDS, regression

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("loss", ["absolute", "squared"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", ["lasso", "elasticnet"])
def test_the_default_grid_runs_from_the_empty_model_to_the_full_one(loss, intercept, penalty):
    X, y = regression("normal", 501, 6)
    with bridge.recording() as calls:
        path = stable_path(X * 100, y, loss=loss, fit_intercept=intercept, penalty=penalty)
    assert len(calls) == 1
    assert path.coefs.shape == (20, 6)
    assert (np.diff(path.alphas) < 0).all()
    assert [np.count_nonzero(path.coefs[i]) > 0 for i in (0, 1)] == [False, True]
    assert path.coefs[-1].all()


def test_the_default_ridge_grid_spans_both_extremes_in_any_units():
    X, y = datasets.load_wine("red")
    free = StableRegressor().fit(X, y).coef_ * X.std()
    for unit in (1.0, 1e6):
        coefs = stable_path(X, y * unit, penalty="ridge").coefs * X.std().to_numpy() / unit
        assert np.abs(coefs[0]).max() < 0.05 * np.abs(free).max()
        assert np.abs(coefs[-1] - free).max() < 0.01


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_screened_warm_started_fits_reach_the_plain_reference(kind, penalty):
    X, y = regression(kind, 1500, 8, seed=len(kind))
    fast, plain = (
        stable_path(X, y, 5, penalty=penalty, backend=name) for name in ("julia", "numpy")
    )
    assert fast.objectives == pytest.approx(plain.objectives, rel=1e-9)
    assert fast.gaps.max() <= 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_threaded_fits_are_certified_and_equal_serial_ones(kind):
    X, y = regression(kind, 120_000, 10, seed=1)
    serial, threaded = (stable_path(X, y, [300.0, 1.0], n_jobs=jobs) for jobs in (1, 2))
    assert (serial.coefs == threaded.coefs).all()
    assert threaded.gaps.max() <= 1e-9


@pytest.mark.parametrize("penalty", ["lasso", "ridge", "elasticnet"])
@pytest.mark.parametrize("standardize", [True, False])
def test_more_columns_than_rows(penalty, standardize):
    X, y = regression("skewed columns", 30, 200)
    options = {"penalty": penalty, "standardize": standardize}
    fast, plain = (stable_path(X, y, 4, **options, backend=name) for name in ("julia", "numpy"))
    assert fast.objectives == pytest.approx(plain.objectives, rel=1e-9)
