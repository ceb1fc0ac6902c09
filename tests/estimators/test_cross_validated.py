import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold

from tandemfit import RandomizedRegressorCV, StableRegressor, StableRegressorCV, bridge, datasets
from tandemfit.data.generators import regression

pytestmark = pytest.mark.filterwarnings("error")

X, Y = regression("normal", 401, 8)
WAYS = [
    (StableRegressorCV, "kfold"),
    (StableRegressorCV, "easiest"),
    (RandomizedRegressorCV, "kfold"),
    (RandomizedRegressorCV, "split"),
]


@pytest.mark.parametrize(
    ("estimator", "train_fraction"), [(StableRegressorCV, 0.7), (RandomizedRegressorCV, 1.0)]
)
@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_kfold_is_a_grid_search(estimator, train_fraction, loss):
    folds = KFold(4, shuffle=True, random_state=3)
    model = estimator([0.1, 100.0, 3.0, 20.0], cv=folds, penalty="ridge", loss=loss).fit(X, Y)
    single = StableRegressor(train_fraction, penalty="ridge", loss=loss, backend="numpy")
    search = GridSearchCV(
        single, {"alpha": [100.0, 20.0, 3.0, 0.1]}, cv=folds, scoring="neg_mean_squared_error"
    )
    search.fit(X, Y)
    assert model.mse_path_.mean(axis=1) == pytest.approx(
        -search.cv_results_["mean_test_score"], rel=3e-5
    )
    assert model.alpha_ == search.best_params_["alpha"]
    assert model.coef_ == pytest.approx(search.best_estimator_.coef_, abs=1e-5)


@pytest.mark.parametrize(("estimator", "selection"), WAYS)
def test_back_ends_make_the_same_choice_in_one_call(backend, estimator, selection):
    weight = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    expected = estimator(4, selection, cv=3, backend="numpy").fit(X, Y, weight)
    with bridge.recording() as calls:
        model = estimator(4, selection, cv=3, backend=backend).fit(X, Y, weight)
    assert len(calls) == (backend != "numpy")
    assert model.alpha_ == expected.alpha_
    assert model.mse_path_ == pytest.approx(expected.mse_path_, rel=1e-5)
    assert model.gap_ <= 1e-9


def test_the_easiest_rows_are_those_outside_the_mask():
    model = StableRegressorCV(5, "easiest").fit(X, Y)
    errors = (Y - model.predict(X))[~model.train_mask_] ** 2
    assert model.mse_path_.min() == pytest.approx(errors.mean())
    assert model.alphas_[0] == pytest.approx(np.sqrt(2 * 281 * np.log(8)))


def test_a_split_keeps_the_fit_to_its_training_rows():
    model = RandomizedRegressorCV(5, "split", random_state=1).fit(X, Y)
    rows = model.train_mask_
    assert rows.sum() == 281
    assert model.coef_ == pytest.approx(
        StableRegressor(1.0, model.alpha_).fit(X[rows], Y[rows]).coef_
    )
    assert (RandomizedRegressorCV(5, "split", random_state=2).fit(X, Y).train_mask_ != rows).any()


def test_the_default_avoids_the_empty_model_that_the_paper_s_rule_picks():
    wine, quality = datasets.load_wine("white")
    default = StableRegressorCV().fit(wine, quality)
    assert default.score(wine, quality) > 0.27
    assert not StableRegressorCV(default.alphas_, "easiest").fit(wine, quality).coef_.any()
    assert StableRegressorCV(selection="easiest").fit(wine, quality).score(wine, quality) > 0.25


def test_the_default_beats_the_paper_s_rule_with_many_columns():
    features, noise = regression("normal", 1080, 60)[0], np.random.default_rng(1).normal(size=1080)
    target = features[:, :5].sum(axis=1) + noise
    kfold, easiest = (
        StableRegressorCV(selection=selection)
        .fit(features[:80], target[:80])
        .score(features[80:], target[80:])
        for selection in ("kfold", "easiest")
    )
    assert kfold > 0.7 > easiest


def test_groups_stay_together():
    groups = np.arange(len(Y)) // 20
    mask = RandomizedRegressorCV(2, "split").fit(X, Y, groups=groups).train_mask_
    assert not set(groups[mask]) & set(groups[~mask])
    assert StableRegressorCV(2, cv=GroupKFold(3)).fit(X, Y, groups=groups).mse_path_.shape == (2, 3)
    with pytest.raises(ValueError, match="not 2 groups"):
        StableRegressorCV().fit(X, Y, groups=groups % 2)


def test_the_number_of_threads_does_not_matter():
    one, two = (StableRegressorCV(n_jobs=jobs).fit(X, Y) for jobs in (1, 2))
    assert (one.mse_path_ == two.mse_path_).all()
    assert (one.coef_ == two.coef_).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (StableRegressorCV(selection="easiest", train_fraction=1.0), "no easiest rows"),
        (RandomizedRegressorCV(selection="split", train_fraction=1.0), "nothing to validate on"),
        (StableRegressorCV(selection="split"), "selection must be"),
        (StableRegressorCV(cv=1), "cv must be"),
        (StableRegressorCV(cv=[([0, 1], [999])]), "does not index the rows"),
        (StableRegressorCV(cv=[([0, 1], [])]), "none to validate on"),
    ],
)
def test_impossible_validation_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
