"""Sources that are read once, as they happen."""
