"""The `tandemfit` command."""
