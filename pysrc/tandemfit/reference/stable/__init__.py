"""Stable regression in NumPy, under the same names as in `julia/TandemFit/src/stable`."""
