"""The pytest plugin. pytest loads it in every run, so the work is imported only on use."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tandemfit.parity.fixture import Tandem


@pytest.fixture
def tandem(benchmark: Any) -> "Iterator[Tandem]":
    """Check two functions against each other, then time them: `tandem(left, right, cases)`."""
    from tandemfit.parity.fixture import Tandem

    fixture = Tandem(benchmark)
    yield fixture
    fixture.finish()
