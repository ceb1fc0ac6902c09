"""The one place where a solve's status becomes a warning or an exception."""

import warnings

from tandemfit.reference.sample import Status

# A solver that stalls this close to the optimum has a usable answer; further off it has none.
USABLE_GAP = 1e-6


class SolveError(RuntimeError):
    """A solver gave no answer that can be trusted."""


class SeparationWarning(UserWarning):
    """Some columns separate the classes, so the data determine no finite coefficients."""


def announce(status: Status, gap: float) -> None:
    """Warn of a fit that stopped short, and raise for one that failed."""
    if status is Status.OPTIMAL:
        return
    if status is Status.STALLED and not gap <= USABLE_GAP:
        raise SolveError(
            f"the solver stalled at a relative gap of {gap:.1e}. Nearly collinear columns "
            "are the usual cause: drop one of them, or use a larger alpha"
        )
    cause = {
        Status.ITERATION_LIMIT: "reached max_iter",
        Status.TIME_LIMIT: "reached its time limit",
        Status.STALLED: "could not reach tol",
    }[status]
    from sklearn.exceptions import ConvergenceWarning

    message = f"the solver {cause}: the fit is not optimal, and its relative gap is {gap:.1e}"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
