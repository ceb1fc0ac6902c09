"""Data sets that ship with the package."""

from importlib.resources import files

import pandas as pd

WINES = ("red", "white")


def load_wine(color: str) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """Eleven measurements of Portuguese wines, and the tasters' score from 0 to 10.

    `color` is "red" (1,599 rows) or "white" (4,898). The data are UCI's Wine Quality set, by
    Cortez, Cerdeira, Almeida, Matos and Reis, Decision Support Systems 47(4), 2009 (CC BY 4.0).
    """
    if color not in WINES:
        raise ValueError(f"color must be 'red' or 'white', not {color!r}")
    with (files("tandemfit.data") / "wine" / f"winequality-{color}.csv").open("rb") as file:
        table = pd.read_csv(file, sep=";")
    return table.drop(columns="quality").copy(), table["quality"]
