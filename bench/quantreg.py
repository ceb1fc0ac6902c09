"""R's quantreg as a peer, timed inside R."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np


def is_installed():
    if not shutil.which("Rscript"):
        return False
    return (
        subprocess.run(["Rscript", "-e", "library(quantreg)"], capture_output=True).returncode == 0
    )


@contextlib.contextmanager
def median_regression(X, y, folder):
    """Yield a function from a method's name to (seconds, coefficients, intercept)."""
    data = folder / "data.bin"
    np.concatenate([X.ravel("F"), y]).tofile(data)
    with subprocess.Popen(
        ["Rscript", Path(__file__).with_suffix(".R"), data, *map(str, X.shape)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    ) as process:

        def fit(method):
            print(method, file=process.stdin, flush=True)
            seconds, intercept, *coef = map(float, process.stdout.readline().split())
            return seconds, np.array(coef), intercept

        yield fit
    data.unlink()
