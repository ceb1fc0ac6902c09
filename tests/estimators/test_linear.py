import pickle
import re
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge
from sklearn.utils.estimator_checks import check_estimator

from tandemfit import LinearRegressor
from tandemfit.data.generators import regression
from tandemfit.data.hard_inputs import hard_inputs

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"
SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
SETS += [f"Wampler{number}" for number in range(1, 6)]

pytestmark = pytest.mark.parametrize("backend", ["julia", "numpy"])


@pytest.mark.parametrize("name", SETS)
def test_nist_certified_digits(backend, name):
    if not NIST.is_dir():
        pytest.skip("NIST's reference data are not beside the checkout")
    lines = (NIST / f"{name}.dat").read_text().splitlines()
    terms = [line.split() for line in lines[30:60] if re.match(r"\s*B\d+\s", line)]
    certified, errors = np.array([term[1:] for term in terms], float).T
    y, *columns = np.loadtxt(lines[60:]).T
    intercept = terms[0][0] == "B0"
    if len(columns) == 1:
        columns = [columns[0] ** power for power in range(1, len(terms) + 1 - intercept)]
    model = LinearRegressor(fit_intercept=intercept, backend=backend).fit(np.array(columns).T, y)
    table = model.summary().table
    assert_allclose(table["coef"], certified, rtol=1e-7 if name == "Filip" else 1e-9)
    assert_allclose(table["stderr"], errors, rtol=1e-6, atol=1e-9 * (not errors.any()))
    assert model.rank_ == len(columns)


def test_more_accurate_than_qr_against_exact_arithmetic(backend):
    x = np.linspace(1, 3, 60)
    Z, y = np.vander(x, 9, increasing=True), np.random.default_rng(0).normal(size=60)
    exact = np.vectorize(Fraction)(np.column_stack([Z, y]))
    system = exact[:, :-1].T @ exact
    for j in range(9):
        system[j] /= system[j, j]
        system -= np.outer(system[:, j] * (np.arange(9) != j), system[j])
    model = LinearRegressor(backend=backend).fit(Z[:, 1:], y)
    assert_allclose([model.intercept_, *model.coef_], system[:, -1].astype(float), rtol=1e-12)


@pytest.mark.parametrize("data", ["longley", "stackloss", "statecrime"])
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_statsmodels(backend, data, weighted):
    loaded = getattr(sm.datasets, data).load_pandas()
    X, y = loaded.exog, loaded.endog
    weight = np.linspace(0.5, 2, len(y)) if weighted else np.ones(len(y))
    peer = sm.WLS(y, sm.add_constant(X), weight).fit()
    model = LinearRegressor(backend=backend).fit(X, y, weight if weighted else None)
    report = model.summary()
    assert_allclose(report.table["coef"], peer.params, rtol=1e-7)
    assert_allclose(model.stderr_, peer.bse.iloc[1:], rtol=1e-7)
    assert_allclose(report.table[["low", "high"]], peer.conf_int(), rtol=1e-6)
    assert_allclose(report.table["p"], peer.pvalues, rtol=1e-6)
    mse = peer.ssr / weight.sum()
    figures = [report.statistics[name] for name in ("SSE", "MSE", "RMSE", "R²")]
    assert_allclose(figures, [peer.ssr, mse, mse**0.5, peer.rsquared], rtol=1e-8)
    for kind in ("HC0", "HC1", "HC2", "HC3"):
        robust = model.summary(X, y, weight, robust=kind).table["robust_stderr"]
        assert_allclose(robust, getattr(peer, f"{kind}_se"), rtol=1e-5)


@pytest.mark.parametrize("shape", [(200, 8), (20, 60), (30_000, 12)])
@pytest.mark.parametrize("kind", ["normal", "one-hot"])
@pytest.mark.parametrize("order", "CF")
def test_penalties_agree_with_scikit_learn(backend, shape, kind, order):
    X, y = regression(kind, *shape)
    X, weight = np.asarray(X, order=order), np.linspace(0.5, 1.5, len(y))
    alpha = 0.2 * len(y)
    ridge = LinearRegressor(alpha, backend=backend).fit(X, y, weight)
    assert_allclose(ridge.coef_, Ridge(alpha).fit(X, y, weight).coef_, atol=1e-10)
    lasso = LinearRegressor(alpha, "lasso", backend=backend).fit(X, y, weight)
    peer = Lasso(0.1, tol=1e-13, max_iter=100_000).fit(X, y, weight)
    assert 0 < np.count_nonzero(lasso.coef_) <= np.count_nonzero(peer.coef_)
    assert_allclose(lasso.predict(X), peer.predict(X), atol=1e-8)


@pytest.mark.parametrize(
    "name", ["a repeated column", "a constant column", "a column plus 2", "more columns than rows"]
)
def test_dependent_columns_give_the_shortest_fit(backend, name):
    X, y = hard_inputs()[name]
    model = LinearRegressor(backend=backend).fit(X, y)
    coef, _, rank, _ = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)
    assert_allclose(model.coef_, coef, atol=1e-11)
    assert model.intercept_ == pytest.approx(y.mean() - X.mean(axis=0) @ coef)
    assert model.rank_ == rank < X.shape[1]
    assert np.isnan(model.stderr_[-1])


@pytest.mark.parametrize("name", hard_inputs())
def test_hard_inputs_in_any_order_and_unit(backend, name):
    X, y = hard_inputs()[name]
    model = LinearRegressor(backend=backend).fit(X, y)
    other = LinearRegressor(backend=backend).fit(X[::-1] * 2.0**27, y[::-1])
    assert model.status_ == other.status_ == "optimal"
    assert_allclose(other.coef_ * 2.0**27, model.coef_, rtol=1e-9, atol=1e-14 * np.abs(y).max())
    assert str(model.summary(X, y)) and str(model.diagnose(X, y)) and str(model.diagnose())  # noqa: PT018
    lasso = LinearRegressor(1.0, "lasso", backend=backend).fit(X, y)
    assert lasso.status_ == "optimal"
    objectives = [fit.sse_ + np.abs(fit.coef_).sum() for fit in (lasso, model)]
    assert objectives[0] <= objectives[1] * (1 + 1e-9) + 1e-20
    assert str(lasso.diagnose(X, y))


def test_noise_correction_removes_the_shrinkage(backend):
    random = np.random.default_rng(0)
    truth, noise, fits, errors = np.array([2.0, -1]), np.array([0.5, 0]), [], []
    for _ in range(300):
        X = random.normal(size=(400, 2))
        y = X @ truth + random.normal(size=400)
        X += random.normal(size=X.shape) * noise**0.5
        model = LinearRegressor(noise_variance=noise, backend=backend).fit(X, y)
        fits.append(model.coef_)
        errors.append(model.stderr_)
    assert_allclose(np.mean(fits, axis=0), truth, atol=0.04)
    assert_allclose(np.mean(errors, axis=0), np.std(fits, axis=0), rtol=0.15)
    assert_allclose(model.summary(X, y).table["robust_stderr"][1:], model.stderr_, rtol=0.25)
    centered = X - X.mean(axis=0)
    expected = np.linalg.solve(centered.T @ centered - 400 * np.diag(noise), centered.T @ y)
    assert_allclose(model.coef_, expected, rtol=1e-12)
    with pytest.raises(ValueError, match=r"too large for the data.*column 1"):
        LinearRegressor(noise_variance=[0, 2], backend=backend).fit(X, y)
    with pytest.raises(ValueError, match="one for each of the 2 columns"):
        LinearRegressor(noise_variance=[1, 2, 3], backend=backend).fit(X, y)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e150])
@pytest.mark.parametrize("rows", [3, 300, 50_000])
def test_unusable_values_are_placed(backend, value, rows):
    X, y = regression("normal", rows, 3)
    X[1, 2] = value
    with pytest.raises(ValueError, match="row 1, column 'c'"):
        LinearRegressor(backend=backend).fit(pd.DataFrame(X, columns=list("abc")), y)


def test_a_column_too_small_to_square_is_refused(backend):
    X, y = regression("normal", 50, 2)
    with pytest.raises(ValueError, match="column 1 of X varies by less"):
        LinearRegressor(backend=backend).fit(X * [1, 1e-170], y)


def test_keeps_no_rows_and_copies_little(backend):
    X, y = regression("normal", 100_000, 10)
    model = LinearRegressor(backend=backend).fit(X[:50], y[:50])
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes
    assert len(pickle.dumps(model)) < 5000


def test_summary_refuses_other_data_and_keeps_names_as_text(backend):
    X, y = regression("normal", 50, 2)
    X = pd.DataFrame(X, columns=["<b>a</b>", "b"])
    model = LinearRegressor(backend=backend).fit(X, y)
    assert "<b>" not in model.summary()._repr_html_()
    with pytest.raises(ValueError, match="fitted on"):
        model.summary(X, y[::-1])


@pytest.mark.parametrize("options", [{}, {"alpha": 0.1, "penalty": "lasso"}])
def test_scikit_learn_conventions(backend, options):
    check_estimator(LinearRegressor(backend=backend, **options))
