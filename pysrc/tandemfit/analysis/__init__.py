"""Questions about a fit: which rows are hardest, and how much it varies across resamples."""

from tandemfit.analysis.hardest import HardestSubpopulation, hardest_subpopulation
from tandemfit.analysis.resampling import Stability, stability

__all__ = ["HardestSubpopulation", "Stability", "hardest_subpopulation", "stability"]
