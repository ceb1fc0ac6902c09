"""Seeded regression problems, from well behaved to hostile."""

import numpy as np
from numpy.typing import NDArray

KINDS = (
    "normal",
    "sorted",
    "heavy tails",
    "uneven noise",
    "high leverage",
    "heavy-tailed columns",
    "skewed columns",
    "correlated",
    "rare dummies",
    "one-hot",
    "heavy ties",
    "few patterns",
    "mostly exact",
)


def regression(
    kind: str, rows: int, columns: int, seed: int = 0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """X and y = Xb + noise. Everything is standard normal, except for what `kind` changes."""
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}")
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    coef, noise = random.standard_normal(columns), random.standard_normal(rows)
    match kind:
        case "heavy tails":
            noise = random.standard_cauchy(rows)
        case "uneven noise":
            noise *= np.exp(1.5 * X[:, 0])
        case "high leverage":  # one row in a thousand lies far out, and off the line
            far = random.choice(rows, rows // 1000 + 1, replace=False)
            X[far] *= 100
            noise[far] -= X[far] @ coef
        case "heavy-tailed columns":
            X = random.standard_cauchy((rows, columns))
        case "skewed columns":
            X = np.exp(1.5 * X)
        case "correlated":
            X = 0.03 * X + random.standard_normal((rows, 1))
        case "rare dummies":
            for j in range(columns // 2):
                X[:, j], coef[j] = 0, 10 * coef[j]
                X[random.integers(rows, size=j * j + 1), j] = 1
        case "one-hot":  # every level has a column, so together they repeat the intercept
            levels = max(columns // 2, 1)
            X[:, :levels] = random.integers(levels, size=(rows, 1)) == np.arange(levels)
        case "heavy ties":  # a whole-number target that the columns barely move
            noise = np.round(0.02 * X @ coef + 0.7 * noise)
            coef *= 0
        case "few patterns":
            X = (X[:40] > 0).astype(float)[random.integers(min(rows, 40), size=rows)]
            noise = np.round(X @ coef + noise) - X @ coef
        case "mostly exact":
            noise *= random.random(rows) < 0.2
    y = X @ coef + noise
    if kind == "few patterns":
        y = y.round()
    if kind == "sorted":
        order = np.argsort(y)
        return X[order], y[order]
    return X, y
