"""Telling the presenters from the audience."""
