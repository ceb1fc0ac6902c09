"""Saved records in, pages and plots out. Nothing here runs a solver."""
