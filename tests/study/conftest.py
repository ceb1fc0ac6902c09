import numpy as np
import pytest


@pytest.fixture
def data():
    generator = np.random.default_rng(1)
    X = generator.normal(size=(150, 3)) * [1, 100, 0.01] + [0, 50, 1]
    return X, X @ [1.0, 0.005, 0.0] + generator.normal(size=150)
