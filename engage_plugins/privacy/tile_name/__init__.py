"""Finding listed people by the name on their tile."""
