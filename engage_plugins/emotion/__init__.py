"""Plugins that estimate emotion and action units."""
