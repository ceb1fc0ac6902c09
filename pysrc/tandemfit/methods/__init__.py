"""Each method once: its back ends, the check of its answers, and the cases that cross-check it."""
