"""Finding, picking, calling and checking plugins."""
