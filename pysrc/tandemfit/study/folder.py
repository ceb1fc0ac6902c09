"""Find a folder that a study may write to, and hold it while the study runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from tandemfit.report.study_record import RECORD, Design, load

DEFAULT = "tandemfit-study"


class FolderTaken(ValueError):
    """The folder holds something that this study must not replace or join."""


@contextmanager
def claim(folder: Path | None, design: Design, say: Callable[[str], None]) -> Iterator[Path]:
    """Lock `folder`, or else the first of tandemfit-study, tandemfit-study-2, ... that will do.

    A folder will do if it is new, empty, or holds an unedited run of the very same study.
    """
    with ExitStack() as stack:
        for number in count(1):
            path = folder or Path(DEFAULT if number == 1 else f"{DEFAULT}-{number}")
            try:
                stack.enter_context(_locked(path, design))
                break
            except FolderTaken as reason:
                if folder:
                    raise FolderTaken(f"{reason}; name a new or empty folder") from None
        if (path / RECORD).exists():
            say(f"{path} holds an earlier run of this same study, which this run will replace.")
        yield path


@contextmanager
def _locked(folder: Path, design: Design) -> Iterator[None]:
    _require_free(folder, design)  # before a lock file is left in someone else's folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise FolderTaken(f"another study is writing to {folder}") from None
    with held:
        _require_free(folder, design)
        yield


def _require_free(folder: Path, design: Design) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FolderTaken(f"{folder} is a file")
    if not (folder / RECORD).exists():
        if names := sorted(p.name for p in folder.iterdir() if not p.name.startswith(".")):
            raise FolderTaken(f"{folder} holds other files, such as {names[0]!r}")
        return
    try:
        saved = load(folder).design
    except ValueError as error:
        raise FolderTaken(str(error)) from None
    if differences := saved.differences(design):
        raise FolderTaken(f"{folder} holds another study ({'; '.join(differences)})")
