"""Which noise biases A and B, when a robot's a = Ax + Bu is fitted by least squares.

Every signal is a weighted sum of independent standard normal sources, and is held as its weights.
"""

from dataclasses import dataclass

import numpy as np

from tandemfit import LinearRegressor
from tandemfit.experiments.experiment import Experiment, Finding, Trial
from tandemfit.experiments.measure import Array, Measure, mean
from tandemfit.experiments.plots import comparison

A, B = -2.0, 1.5
ROWS, NOISE, GAIN = 200, 0.7, 0.8
_SOURCES = np.eye(3)
STATE, EXCITATION, FAULT = _SOURCES[0], _SOURCES[1], NOISE * _SOURCES[2]
FEEDBACK = EXCITATION - GAIN * STATE


@dataclass(frozen=True)
class Log:
    """The three signals that the robot writes down."""

    state: Array
    command: Array
    acceleration: Array


def motion(force: Array) -> Array:
    return A * STATE + B * force


def expected_fit(log: Log) -> Array:
    """E[zzᵀ]⁻¹E[za] for z = (state, command). Normal rows make it the exact mean at any size."""
    features = np.array([log.state, log.command])
    return np.linalg.solve(features @ features.T, features @ log.acceleration)


def _fit(trial: Trial, log: Log) -> Array:
    model = LinearRegressor(fit_intercept=False, backend=trial.backend)
    features = np.column_stack([log.state, log.command])
    samples = (trial.random.normal(size=(ROWS, len(_SOURCES))) for _ in range(trial.repeats))
    return np.array([model.fit(s @ features, s @ log.acceleration).coef_ for s in samples])


def _biases(of_a: Measure, of_b: Measure) -> str:
    if not (of_a.effect_seen or of_b.effect_seen):
        return "neither A nor B shows a bias"
    return " and ".join(
        f"{name} is biased to {measure}" if measure.effect_seen else f"{name} shows no bias"
        for name, measure in (("A", of_a), ("B", of_b))
    )


def _finding(trial: Trial, claim: str, setup: str, logs: dict[str, Log]) -> Finding:
    of_a, of_b = {}, {}
    for case, log in logs.items():
        draws, theory = _fit(trial, log), expected_fit(log)
        of_a[case] = mean(f"A, {case}", draws[:, 0], theory[0], A)
        of_b[case] = mean(f"B, {case}", draws[:, 1], theory[1], B)
    return Finding(
        claim,
        setup,
        [measures[case] for case in logs for measures in (of_a, of_b)],
        " ".join(f"With {case}, {_biases(of_a[case], of_b[case])}." for case in logs),
        [
            comparison("Fitted A", "mean estimate", of_a, ("truth", A)),
            comparison("Fitted B", "mean estimate", of_b, ("truth", B)),
        ],
    )


_COMMANDS = {"no feedback": EXCITATION, "feedback": FEEDBACK}


def acceleration_sensor(trial: Trial) -> Finding:
    return _finding(
        trial,
        "Noise on the sensed acceleration biases neither A nor B",
        "The log holds a + noise. That noise is independent of x and u, with feedback or without, "
        "so it only widens the estimates.",
        {case: Log(STATE, u, motion(u) + FAULT) for case, u in _COMMANDS.items()},
    )


def actuator(trial: Trial) -> Finding:
    logs = {**_COMMANDS, "feedback that resists the noise": FEEDBACK - GAIN * FAULT}
    return _finding(
        trial,
        "Actuator noise biases neither, unless it is correlated with x or u",
        "The motor delivers u + noise, and the log holds the commanded u. Then a = Ax + Bu + "
        "B·noise, and the last term is plain noise in the target. That fails if the controller "
        "feels the noise, as it would a lasting gust, and pushes back: B is then biased, and under "
        "feedback so is A.",
        {case: Log(STATE, u, motion(u + FAULT)) for case, u in logs.items()},
    )


def state_sensor(trial: Trial) -> Finding:
    reading = STATE + FAULT
    commands = {
        "no feedback": EXCITATION,
        "feedback on the true state": FEEDBACK,
        "feedback on the logged reading": EXCITATION - GAIN * reading,
    }
    return _finding(
        trial,
        "Noise on the sensed state biases A, and B too if u reveals more of the state",
        "The log holds x + noise, which biases A. B is biased just when u tells something about "
        "the true x that the reading does not, since u then stands in for x. A controller with a "
        "better view of the state does that. One that acts on the logged reading does not, "
        "although its u is correlated with x too.",
        {case: Log(reading, u, motion(u)) for case, u in commands.items()},
    )


def command_sensor(trial: Trial) -> Finding:
    return _finding(
        trial,
        "Noise on a sensed u biases B, and A too under feedback",
        "The motor delivers u, and the log holds a reading u + noise in place of the command. "
        "Unlike actuator noise, this noise is in a feature and never moves the robot.",
        {case: Log(STATE, u + FAULT, motion(u)) for case, u in _COMMANDS.items()},
    )


ROBOT = Experiment(
    "robot",
    "Which noise biases a robot's model",
    f"A robot in state x, given the command u, accelerates by a = Ax + Bu, with A = {A:g} and B = "
    f"{B:g}. Least squares fits A and B to a log of {ROWS} independent snapshots. The state is "
    f"standard normal. So is the command, to which feedback adds −{GAIN:g}x; a command of pure "
    f"feedback could not tell A from B. Each part adds one noise, of standard deviation {NOISE:g}.",
    (acceleration_sensor, actuator, state_sensor, command_sensor),
)
