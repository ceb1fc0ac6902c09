"""Write a record and its page, without ever replacing a file."""

import json
from itertools import count
from pathlib import Path
from typing import Any


def save(record: dict[str, Any], page: str, folder: Path) -> tuple[Path, Path]:
    """Write NAME.json and NAME.html, or the first free pair of NAME-2, NAME-3, ..."""
    texts = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n", page
    folder.mkdir(parents=True, exist_ok=True)
    stems = (record["name"] + (f"-{number}" if number > 1 else "") for number in count(1))
    pairs = ((folder / f"{stem}.json", folder / f"{stem}.html") for stem in stems)
    paths = next(pair for pair in pairs if not any(p.exists() or p.is_symlink() for p in pair))
    for path, text in zip(paths, texts, strict=True):
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    return paths
