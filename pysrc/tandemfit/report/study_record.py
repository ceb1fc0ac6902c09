"""A study's saved form: `study.json`, and two tables that it vouches for by their checksums."""

import hashlib
import json
from dataclasses import asdict, dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

FORMAT, VERSION = "tandemfit study", 1
RECORD, RESULTS, COEFFICIENTS = "study.json", "results.csv", "coefficients.csv"
KEYS = ["dataset", "method", "penalty", "repeat"]


@dataclass(frozen=True, slots=True)
class DataFacts:
    """`groups` counts the groups that splits keep together, if any. `grids` are by penalty."""

    name: str
    rows: int
    features: list[str]
    repeated_rows: int
    groups: int | None
    sha256: str
    grids: dict[str, list[float]]
    credit: str


@dataclass(frozen=True, slots=True)
class Design:
    """All that decides a study's numbers. Two runs of one design differ in their times alone."""

    tandemfit: str
    backend: str
    plan: dict[str, Any]
    datasets: list[DataFacts]

    def differences(self, other: "Design") -> list[str]:
        ours, theirs = (
            {"tandemfit": design.tandemfit, "backend": design.backend, **design.plan}
            for design in (self, other)
        )
        found = [
            f"{name} {ours.get(name)}, not {value}"
            for name, value in theirs.items()
            if ours.get(name) != value
        ]
        data = [[(d.name, d.features, d.sha256) for d in each.datasets] for each in (self, other)]
        return found + ["other data or groups"] * (data[0] != data[1])


@dataclass(frozen=True, slots=True)
class Run:
    """`seconds` is the wall time of the repetitions, and `compile_seconds` lies in timed calls."""

    command: str
    started: str
    seconds: float
    compile_seconds: float
    engine: str
    workers: int
    versions: dict[str, str]
    machine: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Check:
    """The largest relative `difference` from NumPy in one quantity, and the `place` that has it."""

    dataset: str
    quantity: str
    difference: float
    tolerance: float
    reason: str
    place: str

    @property
    def ok(self) -> bool:
        return self.difference <= self.tolerance


@dataclass(frozen=True, slots=True)
class Spread:
    """Standard deviations over the repetitions; that of `alpha` is in decades."""

    dataset: str
    method: str
    penalty: str
    predictions: float
    coefficients: float
    alpha: float | None


@dataclass(frozen=True, slots=True, eq=False)
class StudyRecord:
    design: Design
    run: Run
    checks: list[Check]
    spreads: list[Spread]
    results: pd.DataFrame
    coefficients: pd.DataFrame

    def disagreements(self) -> list[str]:
        return [
            f"Disagreement with NumPy on {check.dataset}: {check.quantity}, by "
            f"{check.difference:.1e} where {check.tolerance:.1e} is allowed ({check.place})."
            for check in self.checks
            if not check.ok
        ]

    def failures(self) -> list[str]:
        failed = self.results[self.results["test_mse"].isna()]
        return [
            f"Failed solve on {dataset}: {method}, penalty {penalty}, ended as {status} in "
            f"{len(rows):,} of the repetitions, first in number {rows['repeat'].min()}."
            for (dataset, method, penalty, status), rows in failed.groupby([*KEYS[:3], "status"])
        ]


def save(record: StudyRecord, folder: Path) -> None:
    tables = {RESULTS: _as_csv(record.results), COEFFICIENTS: _as_csv(record.coefficients)}
    content = {
        "format": FORMAT,
        "version": VERSION,
        "design": asdict(record.design),
        "run": asdict(record.run),
        # JSON has no infinity.
        "checks": [{**asdict(c), "difference": min(c.difference, 1e300)} for c in record.checks],
        "spreads": [asdict(spread) for spread in record.spreads],
        "sha256": {name: _checksum(text) for name, text in tables.items()},
    }
    write_together(folder, {**tables, RECORD: json.dumps(content, indent=1) + "\n"})


def write_together(folder: Path, texts: dict[str, str]) -> None:
    """Replace no file until all are written, so that a full disk spoils nothing."""
    for name, text in texts.items():
        (folder / f".{name}.part").write_text(text, encoding="utf-8")
    for name in texts:
        (folder / f".{name}.part").replace(folder / name)


def load(folder: Path) -> StudyRecord:
    path = folder / RECORD
    if not path.is_file():
        raise ValueError(f"{folder} is not a study's folder: there is no {RECORD} in it")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise KeyError(FORMAT)
        if content["version"] > VERSION:
            raise ValueError(
                f"{path} has format version {content['version']}, and this tandemfit reads up to "
                f"{VERSION}: a newer release wrote it"
            )
        datasets = [DataFacts(**facts) for facts in content["design"].pop("datasets")]
        return StudyRecord(
            Design(**content["design"], datasets=datasets),
            Run(**content["run"]),
            [Check(**check) for check in content["checks"]],
            [Spread(**spread) for spread in content["spreads"]],
            *(
                _read_csv(folder / name, content["sha256"][name])
                for name in (RESULTS, COEFFICIENTS)
            ),
        )
    except (json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is not a tandemfit study's record") from error


def _as_csv(table: pd.DataFrame) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    names = table["dataset"].str.replace(r"^([=+\-@'\s])", r"'\1", regex=True)
    return table.assign(dataset=names).to_csv(index=False, lineterminator="\n")


def _read_csv(path: Path, checksum: str) -> pd.DataFrame:
    if not path.is_file():
        raise ValueError(f"{path} is missing")
    text = path.read_text(encoding="utf-8", errors="replace")
    if _checksum(text) != checksum:
        raise ValueError(f"{path} has been changed since the study wrote it")
    table = pd.read_csv(
        StringIO(text),
        dtype={"dataset": str},
        keep_default_na=False,
        na_values=[""],
    )
    return table.assign(dataset=table["dataset"].str.removeprefix("'"))


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
