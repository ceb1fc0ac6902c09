"""Stable regression and classification."""
