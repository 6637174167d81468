"""Plugins that judge looking away."""
