"""Install conda-forge's Julia into FOLDER/julia-SERIES: install_julia.py FOLDER SERIES..."""

import os
import sys
from pathlib import Path

from tandemfit.bridge.install import from_conda_forge

folder, *all_series = sys.argv[1:]
for series in all_series:
    from_conda_forge(Path(folder) / f"julia-{series}", series)
sys.stdout.flush()
os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
