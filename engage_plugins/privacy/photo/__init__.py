"""Finding listed people by a photo."""
