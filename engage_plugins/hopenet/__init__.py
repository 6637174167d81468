"""Head pose with Hopenet."""
