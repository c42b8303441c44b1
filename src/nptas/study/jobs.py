"""One model on one split is a job. Jobs are independent, and each result is kept in a file."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nptas.clicks.log import Clicks
from nptas.errors import NptasError
from nptas.evaluation.evaluate import evaluate_split
from nptas.evaluation.split import Split
from nptas.files import replacing
from nptas.index.jit import Rows
from nptas.models import registry
from nptas.progress import Progress, silent
from nptas.study.periods import Period
from nptas.workers import Workers, open_workers


@dataclass(frozen=True)
class Job:
    period: Period
    model: str
    params: Mapping[str, Any] = field(default_factory=dict)
    k: int = 20


class Outcome(NamedTuple):
    figures: dict[str, Any]  # a row of `Evaluation.results`; for a trial that failed, its `error`
    ranks: Rows  # one a test case; empty for a trial


class Logs:
    """What jobs share. Each process makes a split once."""

    def __init__(self, logs: Mapping[str, Clicks]) -> None:
        self._logs = logs
        self._splits: dict[Period, Split] = {}

    def run(self, job: Job) -> Outcome:
        if job.period not in self._splits:
            self._splits[job.period] = job.period.split(self._logs[job.period.log])
        is_trial, no_ranks = job.period.validation_cases is not None, np.empty(0, np.int32)
        model = registry.create(job.model, **job.params)
        try:
            evaluation = evaluate_split(model, self._splits[job.period], job.k)
        except NptasError as error:
            if not is_trial:
                raise
            return Outcome({"error": str(error)}, no_ranks)
        return Outcome(
            evaluation.results[0], no_ranks if is_trial else evaluation.ranks[model.label]
        )


class Runner:
    """Runs the jobs whose results are not in its folder yet."""

    def __init__(
        self, logs: Mapping[str, Clicks], folder: Path, workers: Workers, progress: Progress
    ) -> None:
        self._folders = {name: folder / _fingerprint(clicks) for name, clicks in logs.items()}
        self._workers, self.progress = workers, progress
        self.computed = 0  # jobs that were not found in the folder

    def run(self, jobs: Sequence[Job], task: str | None = None) -> list[Outcome]:
        paths = list(map(self._path, jobs))
        found = {path: outcome for path in paths if (outcome := _read(path))}
        missing = {path: job for path, job in zip(paths, jobs, strict=True) if path not in found}
        outcomes = self._workers.map(Logs.run, missing.values())
        for path in missing:
            if task:
                self.progress(task, len(found), len(set(paths)))
            found[path] = next(outcomes)
            _write(path, found[path])
            self.computed += 1
        return [found[path] for path in paths]

    def _path(self, job: Job) -> Path:
        name = _digest(json.dumps(asdict(job), sort_keys=True).encode())
        return self._folders[job.period.log] / f"{job.model}-{name}.npz"


@contextmanager
def open_runner(
    logs: Mapping[str, Clicks], folder: Path, ray: str | None = None, progress: Progress = silent
) -> Iterator[Runner]:
    folder.mkdir(parents=True, exist_ok=True)
    with open_workers(Logs(logs), ray) as workers:
        yield Runner(logs, folder, workers, progress)


def _fingerprint(clicks: Clicks) -> str:
    """Another log, or another release, never meets these results."""
    release = "source"
    with suppress(metadata.PackageNotFoundError):
        release = metadata.version("nptas")
    columns = clicks.session, clicks.item, clicks.time, clicks.dwell, clicks.context
    texts = release, clicks.item_ids, clicks.contexts, dict(clicks.catalog)
    return _digest(msgspec.json.encode(texts), *(column.tobytes() for column in columns))


def _digest(*parts: bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:20]


def _read(path: Path) -> Outcome | None:
    with suppress(FileNotFoundError, zipfile.BadZipFile), path.open("rb") as file:
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        return Outcome(json.loads(archive["figures"].item()), archive["ranks"])
    return None


def _write(path: Path, outcome: Outcome) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, figures=json.dumps(outcome.figures), ranks=outcome.ranks)
