"""One readable NumPy or SciPy algorithm per method. Nothing here needs Julia."""
