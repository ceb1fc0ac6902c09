"""Bundled data sets and seeded generators."""
