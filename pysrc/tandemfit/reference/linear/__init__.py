"""Least squares, and what it shares with the generalised linear models."""
