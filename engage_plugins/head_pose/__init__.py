"""Head pose estimators."""
