"""Run a study from start to end: repetitions, checks, and the record of both."""

import os
import platform
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

import pandas as pd
from joblib import cpu_count

import tandemfit
from tandemfit.estimators.options import whole_number
from tandemfit.methods.engine import Engine
from tandemfit.report.study_page import write_page
from tandemfit.report.study_record import DataFacts, Design, Run, StudyRecord, save
from tandemfit.study.batches import Batch, prepare_workers, run_batches
from tandemfit.study.check import check_repetition, check_test_errors
from tandemfit.study.folder import claim
from tandemfit.study.plan import L1_RATIOS, Dataset, Plan
from tandemfit.study.progress import Reporter
from tandemfit.study.splits import require_splittable
from tandemfit.study.tables import score_stability, tabulate


class Study:
    """A plan on some data sets, checked and ready to run. `command` is what repeats it."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        plan: Plan,
        engine: Engine,
        *,
        command: str,
        jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        if len({dataset.name for dataset in datasets}) < len(datasets):
            raise ValueError("the data sets of a study need different names")
        for dataset in datasets:
            require_splittable(dataset, plan)
        self.datasets, self.plan, self.engine, self.command = datasets, plan, engine, command
        self.jobs = cpu_count() if jobs is None else whole_number("jobs", jobs, 1)
        self.reporter = Reporter(progress)
        facts = [self._describe(dataset) for dataset in datasets]
        self.design = Design(tandemfit.__version__, engine.backend, asdict(plan), facts)

    def run_into(self, folder: Path | None) -> tuple[StudyRecord, Path]:
        """Run, and write the record and its page to `folder`, or to a default one."""
        with claim(folder, self.design, self.reporter.say) as path:
            record = self.run()
            save(record, path)
            write_page(record, path)
        return record, path

    def run(self) -> StudyRecord:
        plan, engine, total = self.plan, self.engine, self.plan.repeats * len(self.datasets)
        workers = prepare_workers(engine, self.jobs, total)
        names = " and ".join(dataset.name for dataset in self.datasets)
        self.reporter.say(
            f"Running {plan.repeats:,} repetition{'s' * (plan.repeats > 1)} on {names} "
            f"with {engine}, {workers} at a time."
        )
        batches: dict[str, list[Batch]] = {dataset.name: [] for dataset in self.datasets}
        started, clock = datetime.now(UTC), perf_counter()
        with self.reporter.counting(total) as advance:
            for batch in run_batches(self.datasets, plan, engine, workers):
                batches[batch.dataset].append(batch)
                advance(len(batch.repeats))
        run = self._account(started, perf_counter() - clock, workers, batches)

        tables, checks, spreads = [], [], []
        for dataset in self.datasets:
            own = batches[dataset.name]
            tables.append(tabulate(dataset, plan, own))
            spreads += score_stability(dataset, *tables[-1])
            checks.append(check_test_errors(dataset, plan, own))
            if engine.backend != "numpy":
                self.reporter.say(f"Rerunning a repetition of {dataset.name} on the reference.")
                checks += check_repetition(dataset, plan, engine.backend, 0, own[0].scores[0])
        results, rules = (
            pd.concat(parts, ignore_index=True) for parts in zip(*tables, strict=True)
        )
        return StudyRecord(self.design, run, checks, spreads, results, rules)

    def _describe(self, dataset: Dataset) -> DataFacts:
        return DataFacts(
            name=dataset.name,
            rows=len(dataset.sample.y),
            features=list(dataset.features),
            repeated_rows=dataset.repeated_rows(),
            groups=None if dataset.groups is None else int(dataset.groups.max()) + 1,
            sha256=dataset.digest(),
            grids={name: self.plan.grid(dataset, name).tolist() for name in L1_RATIOS},
            credit=dataset.credit,
        )

    def _account(
        self, started: datetime, seconds: float, workers: int, batches: dict[str, list[Batch]]
    ) -> Run:
        every = [batch for own in batches.values() for batch in own]
        versions = {"Python": platform.python_version()}
        versions |= {name: version(name) for name in ("numpy", "scipy", "pandas")}
        if julia := every[0].julia:
            versions["Julia"] = julia["julia_version"]
        return Run(
            command=self.command,
            started=started.isoformat(timespec="seconds"),
            seconds=seconds,
            compile_seconds=sum(batch.compile_seconds for batch in every),
            engine=str(self.engine),
            workers=workers,
            versions=versions,
            machine={
                "system": platform.platform(),
                "processor": _processor(),
                "cores": os.cpu_count(),
            },
        )


def _processor() -> str:
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.processor() or platform.machine())
