"""Least squares and generalised linear models on every back end."""
