import numpy as np
import pandas as pd
import pytest

from tandemfit import LinearRegressor
from tandemfit.data.generators import regression


def fitted(X, y, **options):
    return LinearRegressor(backend="numpy", **options).fit(X, y)


def only(diagnosis, symptom):
    [finding] = diagnosis.findings
    assert finding.symptom == symptom
    assert finding.fix in str(diagnosis).replace("\n  ", " ")
    return finding


@pytest.fixture
def data():
    X, y = regression("normal", 200, 3)
    return pd.DataFrame(X, columns=["a", "b", "<c>"]), y


@pytest.mark.parametrize("options", [{}, {"alpha": 5.0}, {"alpha": 5.0, "penalty": "lasso"}])
@pytest.mark.parametrize("rows", [50, 2000])
def test_quiet_on_healthy_data(options, rows):
    for seed in range(25):
        X, y = regression("normal", rows, 4, seed)
        model = fitted(X, y, fit_intercept=seed % 2 == 0, **options)
        assert model.diagnose(X, y).ok, model.diagnose(X, y)
        assert model.diagnose().ok


def test_shapes_and_a_missing_intercept(data):
    X, y = data
    model = fitted(X, y + 3, fit_intercept=False)
    only(model.diagnose(X, y + 3), "intercept")
    assert "missing intercept" in str(model.diagnose())
    with pytest.raises(ValueError, match="X has 200 rows and y has 199"):
        model.diagnose(X, y[1:])


def test_singular(data):
    X, y = data
    diagnosis = fitted(X.assign(d=X["a"] - X["<c>"] + 2), y).diagnose()
    assert only(diagnosis, "singular").columns == ("a", "<c>", "d")
    assert "<c>" not in diagnosis._repr_html_()
    assert only(fitted(X.assign(d=0.1), y).diagnose(), "singular").columns == ("d",)


def test_collinearity_and_scale(data):
    X, y = data
    close = X.assign(d=X["b"] + 1e-3 * np.sin(np.arange(200)))
    assert only(fitted(close, y).diagnose(), "unstable").columns == ("b", "d")
    assert only(fitted(X * [1e-5, 1e5, 1], y).diagnose(), "unstable").columns == ("a", "b")


def test_rows_are_named_by_their_place_in_the_data(data):
    X, y = data
    y[17] += 30
    weight = np.arange(200) > 4
    model = LinearRegressor(backend="numpy").fit(X, y, weight)
    diagnosis = model.diagnose(X, y, weight)
    assert only(diagnosis, "unstable").rows == (17,)
    assert [[text.get_text() for text in axes.texts] for axes in diagnosis.plot().axes] == [
        ["17"]
    ] * 2
    X.iloc[40, 0] = 300
    assert (40,) in [finding.rows for finding in fitted(X, y).diagnose(X, y).findings]


def test_overfit_and_the_leave_one_out_error():
    X, y = regression("normal", 40, 28)
    diagnosis = fitted(X, y).diagnose(X, y)
    only(diagnosis, "overfit")
    only(fitted(X, y).diagnose(), "overfit")
    errors = [y[i] - fitted(np.delete(X, i, 0), np.delete(y, i)).predict(X)[i] for i in range(40)]
    assert diagnosis.held_out_mse == pytest.approx(np.mean(np.square(errors)))


def test_held_out_rows_are_used(data):
    X, y = data
    only(fitted(X, y).diagnose(held_out=(X, y + 5)), "overfit")


def test_a_sum_read_as_a_mean(data):
    model = fitted(*data)
    assert "Divide it by 200" in only(model.diagnose(reported_mse=model.sse_), "sse").fix
    assert model.diagnose(reported_mse=model.sse_ / 200).ok


def test_a_penalty_that_depends_on_units(data):
    X, y = data
    assert only(fitted(X * [0.01, 1, 9], y, alpha=1.0).diagnose(), "scaling").columns == (
        "a",
        "<c>",
    )
    with pytest.raises(ValueError, match="need the data"):
        fitted(X, y).diagnose().plot()
