import inspect

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import estimator_checks

import tandemfit
from tandemfit.data.generators import regression
from tandemfit.reference.stable.problem import Settings

ESTIMATORS = [
    tandemfit.StableRegressor(),
    tandemfit.StableRegressor(backend="numpy"),
    tandemfit.StableRegressor(loss="squared", alpha=0.1, penalty="ridge"),
    tandemfit.StableRegressorCV(),
    tandemfit.RandomizedRegressorCV(),
    tandemfit.StableClassifier(),
    tandemfit.StableSubsetRegressor(n_features=30),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_check_estimator(estimator):
    results = estimator_checks.check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("name", ["StableRegressor", "StableRegressorCV", "RandomizedRegressorCV"])
def test_in_a_pipeline_under_a_parallel_grid_search(name):
    X, noise = regression("normal", 200, 2)
    y = X[:, 0] * X[:, 1] + 0.1 * noise
    pipeline = make_pipeline(PolynomialFeatures(), getattr(tandemfit, name)())
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}, cv=3, n_jobs=2).fit(
        X, y
    )
    assert search.best_params_ == {"polynomialfeatures__degree": 2}
    assert search.score(X, y) > 0.95


@pytest.mark.parametrize(
    "public", [tandemfit.StableRegressorCV, tandemfit.RandomizedRegressorCV, tandemfit.stable_path]
)
def test_shared_options_have_the_same_defaults(public):
    expected = tandemfit.StableRegressor().get_params()
    del expected["alpha"]
    parameters = inspect.signature(public).parameters
    assert {name: parameters[name].default for name in expected} == expected


def test_the_estimator_s_defaults_are_the_method_s():
    from tandemfit.estimators import options

    model = tandemfit.StableRegressor()
    assert (
        options.read_settings(model, options.read_loss(model, options.REGRESSION_LOSSES))
        == Settings()
    )
