"""Reach the estimator at the end of a pipeline."""

from typing import Any

from sklearn.pipeline import Pipeline


def final_step(estimator: Any) -> tuple[str, Any]:
    """The prefix that routes a `fit` argument to the last step, and that step."""
    if not isinstance(estimator, Pipeline):
        return "", estimator
    name, step = estimator.steps[-1]
    prefix, last = final_step(step)
    return f"{name}__{prefix}", last
