"""The least-squares estimator, and the reports of all linear models."""
