import numpy as np
import pandas as pd
import pytest
import stable_peers as peers
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

from tandemfit import SeparationWarning, StableClassifier
from tandemfit.data.generators import regression

pytestmark = pytest.mark.filterwarnings("error", "ignore:Solution may be inaccurate")

X, SCORES = regression("normal", 400, 5)
SIGNS = np.where(SCORES > 0.3, 1.0, -1.0)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("penalty", ["lasso", "ridge", "elasticnet", None])
@pytest.mark.parametrize("train_fraction", [0.7, 1.0])
def test_agrees_with_cvxpy(backend, loss, penalty, train_fraction):
    model = StableClassifier(train_fraction, 2.0, penalty, loss=loss, backend=backend).fit(X, SIGNS)
    theirs = peers.objective(model, X, SIGNS, *peers.with_cvxpy(model, X, SIGNS, "Clarabel"))
    assert model.score(X, SIGNS) > 0.8
    assert model.objective_ == pytest.approx(theirs, rel=1e-7)
    assert model.train_mask_.sum() == 400 * train_fraction


def test_on_all_rows_it_is_logistic_regression():
    labels = np.where(SIGNS > 0, "yes", "no")
    model = StableClassifier(1.0, 0.5, standardize=False).fit(X, labels)
    theirs = LogisticRegression(C=1.0, tol=1e-12, solver="newton-cholesky").fit(X, labels)
    assert model.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-7)
    assert (model.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("alpha", [1.0, 1e-4])
@pytest.mark.parametrize("backend", ["julia", "numpy"])
def test_nearly_separable_real_data(backend, loss, alpha):
    features, labels = load_breast_cancer(return_X_y=True)
    model = StableClassifier(0.3, alpha, "lasso", loss=loss, backend=backend).fit(features, labels)
    assert model.gap_ <= 1e-9
    assert model.score(features, labels) > 0.98
    assert hasattr(model, "predict_proba") == (loss == "logistic")


@pytest.mark.parametrize(("x", "y"), [([1, 2, 2], [1, 0, 1]), ([1, 2, 3, 4], [0, 0, 1, 1])])
def test_separation_is_named(backend, x, y):
    with pytest.warns(SeparationWarning, match="'x'"):
        model = StableClassifier(1.0, 0.0, backend=backend).fit(pd.DataFrame({"x": x}), y)
    assert model.status_ == "separated"


def test_separation_by_one_rare_dummy():
    dummy = np.isin(np.arange(400), np.flatnonzero(SIGNS > 0)[:2])
    table = pd.DataFrame(X, columns=list("abcde")).assign(rare=dummy)
    with pytest.warns(SeparationWarning, match="column 'rare',"):
        StableClassifier(alpha=0.0).fit(table, SIGNS)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_coin_toss_is_not_passed_off_as_a_model(loss):
    with pytest.warns(UserWarning, match="raise train_fraction"):
        model = StableClassifier(0.1, loss=loss).fit(X, SIGNS)
    assert not model.coef_.any()
    assert model.gap_ <= 1e-9


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.zeros(400), "only one class"),
        (np.arange(400) % 3, "OneVsRestClassifier"),
        (np.where(np.arange(400) == 9, np.nan, SIGNS), "row 9"),
        (pd.Series(["a", "b"] * 199 + [None, "a"]), "row 398"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        StableClassifier().fit(X, labels)
