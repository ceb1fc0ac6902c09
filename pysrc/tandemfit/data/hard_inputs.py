"""Small inputs of the kinds that break regression solvers."""

import numpy as np
from numpy.typing import NDArray

from tandemfit.data.generators import regression


def hard_inputs(seed: int = 0) -> dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]:
    random = np.random.default_rng(seed)
    X, y = regression("normal", 300, 4, seed)
    noise = random.standard_normal(300)
    year, miles = random.integers(1990, 2026, 300) * 1.0, random.uniform(0, 3e5, 300)
    speed = random.uniform(0, 700, 300)
    cubic = np.column_stack([speed, speed**2, speed**3])
    return {
        "a range of optima": (np.array([[0.0], [1], [1]]), np.array([1.0, 2, 11])),
        "a repeated column": (np.column_stack([X, X[:, 0]]), y),
        "a constant column": (np.column_stack([X, np.full(300, 0.1)]), y),
        "a column plus 2": (np.column_stack([X, X[:, 1] + 2]), y),
        "units of 1e-8": (X * 1e-8, y * 1e-8),
        "units of 1e8": (X * 1e8, y * 1e8),
        "columns 12 orders apart": (X * [1e-6, 1, 1e3, 1e6], y),
        "year and mileage": (np.column_stack([year, miles]), 900 * year - miles / 9 + 999 * noise),
        "a cubic on 0 to 700": (cubic, 5 + cubic @ [0.1, -4e-4, 5e-7] + noise),
        "a cubic in the year": (
            np.column_stack([year, year**2, year**3]),
            np.sin(year / 9) + noise,
        ),
        "negative slopes": (X, -50 - np.abs(X @ [1, 2, 3, 4]) - X @ [1, 2, 3, 4]),
        "an exact fit": (X, X @ [1, -2, 3, 0] + 4),
        "a constant target": (X, np.full(300, 3.0)),
        "a target of zeros": (X, np.zeros(300)),
        "a mostly tied target": (X, np.where(np.abs(noise) < 1.3, 6.0, 6 + np.sign(noise))),
        "a gross outlier": (X, y + 1e9 * (np.arange(300) == 7)),
        "more columns than rows": regression("normal", 15, 70, seed),
        "one column": (X[:, :1], y),
        "two rows": (X[:2], y[:2]),
    }
