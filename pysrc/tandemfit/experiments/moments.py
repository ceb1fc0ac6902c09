"""When a fitted model's mean prediction in a group equals the group's observed mean.

Rows fall in cells, one for each level of x in each group. A fit depends on the targets only through
the cells' means, so theory works on those, by solving the likelihood equations with SciPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import root
from scipy.special import expit, ndtr

from tandemfit import GLMRegressor, LogisticClassifier
from tandemfit.experiments.experiment import Experiment, Finding, Trial
from tandemfit.experiments.measure import Array, mean, vanishing
from tandemfit.experiments.plots import Plot, Series

LEVELS = np.linspace(-2, 2, 5)
ROWS_PER_CELL = 100
X, GROUP = np.tile(LEVELS, 2), np.repeat([0.0, 1.0], len(LEVELS))
WITH_GROUP, WITHOUT_GROUP = np.column_stack([X, GROUP]), X[:, None]
# No model below has the term in x², so none is true: the match does not rest on that.
RATES = expit(-1.5 + 0.8 * X + 1.5 * GROUP + 0.4 * X**2)
COUNTS = np.exp(0.2 + 0.3 * X + 0.6 * GROUP + 0.2 * X**2)
# Room for where a solver stops, and under a thousandth of the gap that the other links leave.
TOLERANCE = 1e-6
_PLOTTED = 200


@dataclass(frozen=True)
class Link:
    """The mean μ(η), and the weight μ′(η)/Var(y) that the likelihood equations give a residual.

    The canonical link is the one whose weight is constant.
    """

    mean: Callable[[Array], Array]
    weight: Callable[[Array], Array]


LOGIT = Link(expit, np.ones_like)
PROBIT = Link(
    ndtr, lambda eta: np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi) / (ndtr(eta) * ndtr(-eta))
)
LOG = Link(np.exp, np.ones_like)
SQUARE_ROOT = Link(np.square, lambda eta: 2 / eta)


def fitted_means(link: Link, features: Array, observed: Array) -> Array:
    """The maximum-likelihood mean of each cell: the root of Σ φ·weight·(observed − μ) = 0."""
    design = np.column_stack([np.ones(len(features)), features])

    def score(coef: Array) -> Array:
        eta = design @ coef
        return design.T @ (link.weight(eta) * (observed - link.mean(eta)))

    solution = root(score, np.eye(design.shape[1])[0], tol=1e-12)
    if not np.abs(solution.fun).max() < 1e-9:
        raise RuntimeError(f"the likelihood equations were not solved: {solution.message}")
    return link.mean(design @ solution.x)


def group_mean(cells: Array, group: int = 1) -> Array:
    return cells[..., group == GROUP].mean(axis=-1)


def expected_gap(link: Link, features: Array, means: Array, variances: Array) -> float:
    """The mean of predicted minus observed in group 1, up to and including the term in 1/n.

    That is the gap at the true means, plus half its second derivative in each cell's mean times the
    variance of that mean. A central difference over one standard deviation gives the product.
    """

    def gap(cells: Array) -> float:
        return float(group_mean(fitted_means(link, features, cells) - cells))

    centre = gap(means)
    steps = np.diag(np.sqrt(variances / ROWS_PER_CELL))
    return centre + sum((gap(means + step) + gap(means - step)) / 2 - centre for step in steps)


@dataclass(frozen=True)
class Family:
    """`predict(backend, features, y)` fits the rows with our estimator, and gives their means."""

    claim: str
    noun: str
    means: Array
    variances: Array
    draw: Callable[[np.random.Generator, Array], Array]
    predict: Callable[[str, Array, Array], Array]
    canonical: tuple[str, Link]
    other: tuple[str, Link]


BINARY = Family(
    "Given its indicator, logistic regression matches a group's rate; probit need not",
    "rate",
    RATES,
    RATES * (1 - RATES),
    lambda random, means: random.binomial(1, means).astype(float),
    lambda backend, x, y: LogisticClassifier(backend=backend).fit(x, y).predict_proba(x)[:, 1],
    ("logistic", LOGIT),
    ("probit", PROBIT),
)
POISSON = Family(
    "With the log link, Poisson regression matches a group's mean count too",
    "mean count",
    COUNTS,
    COUNTS,
    lambda random, means: random.poisson(means).astype(float),
    lambda backend, x, y: GLMRegressor(family="poisson", backend=backend).fit(x, y).predict(x),
    ("log link", LOG),
    ("square-root link", SQUARE_ROOT),
)


def matching(family: Family, trial: Trial) -> Finding:
    (name, link), (other_name, other_link) = family.canonical, family.other
    observed, full, blind, other = np.empty((4, trial.repeats, len(X)))
    for repeat in range(trial.repeats):
        y = family.draw(trial.random, family.means.repeat(ROWS_PER_CELL))
        observed[repeat] = y.reshape(len(X), ROWS_PER_CELL).mean(axis=1)
        for fitted, features in ((full, WITH_GROUP), (blind, WITHOUT_GROUP)):
            rows = features.repeat(ROWS_PER_CELL, axis=0)
            fitted[repeat] = family.predict(trial.backend, rows, y)[::ROWS_PER_CELL]
        other[repeat] = fitted_means(other_link, WITH_GROUP, observed[repeat])

    both_groups = np.array([group_mean(full - observed, group) for group in (0, 1)])
    matched = vanishing(f"{name}: largest gap", both_groups, TOLERANCE)
    overall = vanishing(
        f"{name}, no group: largest overall gap", (blind - observed).mean(axis=1), TOLERANCE
    )
    omitted, bent = (
        mean(
            f"{label}: gap in group 1",
            group_mean(fitted - observed),
            expected_gap(its_link, features, family.means, family.variances),
            0.0,
        )
        for label, fitted, its_link, features in (
            (f"{name}, no group", blind, link, WITHOUT_GROUP),
            (other_name, other, other_link, WITH_GROUP),
        )
    )
    fits = {name: full, other_name: other, f"{name}, no group": blind}
    return Finding(
        family.claim,
        f"A gap is the predicted {family.noun} minus the observed one, on the rows that were "
        "fitted. Each fit has the group as a feature unless it is marked “no group”. "
        f"The {other_name} fit weights its residuals unevenly, so they need not sum to 0.",
        [matched, overall, omitted, bent],
        f"With the group as a feature, the {name} fit {'matches' if matched.agrees else 'misses'} "
        f"each group's {family.noun}: its largest gap in any sample is {matched.measured:.0e}. "
        f"Without it, the gap in group 1 is {omitted}. With the group, the {other_name} fit "
        f"{'leaves a' if bent.effect_seen else 'shows no clear'} gap ({bent}). The fitted "
        f"{family.noun}s of the two groups are {group_mean(full, 0).mean():.2f} and "
        f"{group_mean(full, 1).mean():.2f}: matching them does not make them equal.",
        [
            _gaps("The gap in group 1", family.noun, observed, fits),
            _gaps(
                "A closer look, with the group", family.noun, observed, dict([*fits.items()][:2])
            ),
        ],
    )


def _gaps(title: str, noun: str, observed: Array, fits: dict[str, Array]) -> Plot:
    x = group_mean(observed)[:_PLOTTED].tolist()
    series = [
        Series(name, "cloud", x, group_mean(fitted - observed)[:_PLOTTED].tolist(), colour)
        for colour, (name, fitted) in enumerate(fits.items())
    ]
    caption = f"A dot for each of {len(x)} samples."
    return Plot(title, caption, f"observed {noun}", "predicted − observed", series)


MOMENTS = Experiment(
    "moments",
    "When a model matches each group's mean",
    "Maximum likelihood with the canonical link solves Σ φ(xᵢ)(yᵢ − μᵢ) = 0 for every feature φ. "
    "If a group's indicator is a feature, the group's mean prediction equals its observed mean, "
    f"even when the model is wrong. Each sample has {ROWS_PER_CELL * len(X):,} rows in two groups, "
    "and a true effect of x that is curved, while every model takes it to be straight.",
    (partial(matching, BINARY), partial(matching, POISSON)),
)
