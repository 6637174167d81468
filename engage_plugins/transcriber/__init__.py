"""Plugins that turn speech into text."""
