"""Plugins that follow faces from frame to frame."""
