import pickle
import subprocess
import sys

import numpy as np
import pytest
import stable_peers as peers
from sklearn.exceptions import ConvergenceWarning

from tandemfit import StableRegressor, datasets
from tandemfit.data.generators import regression
from tandemfit.methods.engine import TOLERANCES

pytestmark = pytest.mark.filterwarnings("error")

WINE_OBJECTIVES = [
    ("red", 1119, "lasso", 753.66247005),
    ("red", 1119, "ridge", 744.57043503),
    ("white", 3428, "lasso", 2653.27218818),
    ("white", 3428, "ridge", 2642.22501709),
]


def objective_of(model, X, y):
    return peers.objective(model, X, y, model.coef_, model.intercept_)


def badly_scaled(seed, rows=260):
    X, y = regression("normal", rows, 5, seed)
    return X * [1e-3, 1, 50, 1e4, 0.2] + [0, -7, 1990, 0, 3], 2 * y - 10


@pytest.mark.parametrize(("color", "k", "penalty", "expected"), WINE_OBJECTIVES)
def test_wine_objectives(backend, color, k, penalty, expected):
    X, y = datasets.load_wine(color)
    model = StableRegressor(k / len(y), 10.0, penalty, backend=backend).fit(X, y)
    assert np.count_nonzero(model.coef_) >= 9
    assert model.objective_ == pytest.approx(expected, rel=1e-10)
    assert objective_of(model, X.to_numpy(), y.to_numpy()) == pytest.approx(expected, rel=1e-10)
    assert model.gap_ <= 1e-9
    assert model.train_mask_.sum() == k
    assert list(model.feature_names_in_) == list(X)
    assert (model.build_seconds_ > 0) == (backend == "jump")
    assert model.solve_seconds_ > 0


@pytest.mark.parametrize("train_fraction", [1e-9, 0.6, 1.0], ids=["k=1", "k=0.6n", "k=n"])
@pytest.mark.parametrize("penalty", ["lasso", "ridge", "elasticnet", None])
@pytest.mark.parametrize("loss", ["absolute", "squared"])
@pytest.mark.parametrize(("intercept", "standardize"), [(True, True), (True, False), (False, True)])
def test_agrees_with_cvxpy(backend, train_fraction, penalty, loss, intercept, standardize):
    X, y = badly_scaled(0)
    alpha = 0.05 if train_fraction < 0.1 else 2.0
    model = StableRegressor(train_fraction, alpha, penalty, 0.3, loss, intercept, standardize)
    model.set_params(backend=backend).fit(X, y)
    theirs = peers.objective(model, X, y, *peers.with_cvxpy(model, X, y, "Clarabel"))
    assert model.coef_.any()
    assert model.objective_ == pytest.approx(objective_of(model, X, y), rel=1e-11)
    assert model.objective_ == pytest.approx(theirs, rel=1e-6)  # as far as Clarabel goes
    assert model.objective_ <= theirs * (1 + TOLERANCES[backend])
    assert intercept or model.intercept_ == 0


@pytest.mark.parametrize("train_fraction", [1e-9, 0.6, 1.0])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_linprog(backend, train_fraction, standardize, seed):
    X, y = badly_scaled(seed)
    model = StableRegressor(train_fraction, 0.1, standardize=standardize, backend=backend).fit(X, y)
    theirs = peers.objective(model, X, y, *peers.with_linprog(model, X, y))
    assert model.objective_ == pytest.approx(theirs, rel=1e-8)


@pytest.mark.parametrize("train_fraction", [1e-9, 0.6, 1.0])
def test_agrees_with_nusvr(backend, train_fraction):
    X, y = badly_scaled(1)
    model = StableRegressor(train_fraction, 0.5, "ridge", backend=backend).fit(X, y)
    coef, intercept = peers.with_nusvr(model, X, y)
    # libsvm keeps its kernel in single precision.
    assert model.coef_ == pytest.approx(coef, rel=1e-4)
    assert model.objective_ == pytest.approx(
        peers.objective(model, X, y, coef, intercept), rel=1e-5
    )


def test_the_lasso_gives_exact_zeros(backend):
    X, _ = regression("normal", 400, 6)
    y = 3 * X[:, 0] - 2 * X[:, 1] + np.random.default_rng(1).normal(size=400)
    model = StableRegressor(alpha=60.0, backend=backend).fit(X, y)
    assert (model.coef_ != 0).tolist() == [True, True, False, False, False, False]


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_whole_weights_equal_repeated_rows(backend, loss):
    X, y = regression("normal", 301, 4)
    weight = np.random.default_rng(0).integers(0, 4, 301)
    options = {"alpha": 3.0, "penalty": "elasticnet", "loss": loss, "backend": backend}
    weighted = StableRegressor(**options).fit(X, y, weight)
    repeated = StableRegressor(**options).fit(X.repeat(weight, axis=0), y.repeat(weight))
    assert weighted.objective_ == pytest.approx(repeated.objective_, rel=1e-9)
    assert weighted.coef_ == pytest.approx(repeated.coef_, abs=1e-5)
    k = round(0.7 * weight.sum())
    assert k <= weight[weighted.train_mask_].sum() < k + 3
    assert not weighted.train_mask_[weight == 0].any()


def test_the_unit_of_fractional_weights_does_not_matter():
    X, y = regression("normal", 301, 4)
    weight = np.random.default_rng(0).uniform(0.5, 2, 301)
    one, other = (StableRegressor().fit(X, y, weight * unit) for unit in (1.0, 1e-6))
    assert one.coef_ == pytest.approx(other.coef_, rel=1e-7)


def test_the_mask_holds_the_hardest_rows_and_is_the_same_on_every_back_end(backend):
    X, y = datasets.load_wine("red")
    model = StableRegressor(alpha=10.0, backend=backend).fit(X, y)
    losses = np.abs(y - model.predict(X))
    assert losses[model.train_mask_].min() >= losses[~model.train_mask_].max() - 1e-7
    reference = StableRegressor(alpha=10.0, backend="numpy").fit(X, y)
    assert (model.train_mask_ == reference.train_mask_).all()


def test_a_solver_at_its_limit_is_not_optimal(backend):
    X, y = regression("normal", 600, 5)
    model = StableRegressor(alpha=1.0, penalty="ridge", max_iter=3, backend=backend)
    with pytest.warns(ConvergenceWarning, match="reached max_iter"):
        model.fit(X, y)
    best = StableRegressor(alpha=1.0, penalty="ridge").fit(X, y).objective_
    assert model.status_ == "iteration_limit"
    assert model.gap_ >= 1 - best / model.objective_ > 1e-9


@pytest.mark.jump
def test_jump_stops_at_its_time_limit():
    model = StableRegressor(alpha=10.0, backend="jump", time_limit=1e-3)
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model.fit(*datasets.load_wine("white"))
    assert model.status_ == "time_limit"


def test_both_transports_and_both_memory_orders_give_the_same_fit(transport):
    X, y = regression("normal", 700, 5)
    expected = StableRegressor(alpha=1.0, backend="numpy").fit(X, y)
    wider = np.repeat(X, 2, axis=1)
    for layout in (X, np.asfortranarray(X), wider[:, ::2]):
        layout.flags.writeable = False
        model = StableRegressor(alpha=1.0, transport=transport).fit(layout, y)
        assert model.coef_ == pytest.approx(expected.coef_, abs=1e-7)


def test_a_pickle_predicts_without_julia(tmp_path, monkeypatch):
    X, y = regression("normal", 100, 3)
    model = StableRegressor().fit(X, y)
    saved = tmp_path / "model.pickle"
    saved.write_bytes(pickle.dumps(model))
    assert saved.stat().st_size < X.nbytes
    monkeypatch.setenv("TANDEMFIT_JULIA", str(tmp_path / "no-julia"))
    program = """
import pickle, sys, tandemfit
model = pickle.load(open(sys.argv[1], "rb"))
print(model.predict([[1, 2, 3]])[0])
try:
    model.fit([[1], [2], [3]], [1, 2, 4])
except tandemfit.BackendUnavailable:
    print("unavailable")
"""
    output = subprocess.check_output([sys.executable, "-c", program, saved], text=True).split()
    assert float(output[0]) == model.predict([[1, 2, 3]])[0]
    assert output[1] == "unavailable"  # and no quiet fall back to another back end
