"""Plugins that find the slides of a shared screen."""
