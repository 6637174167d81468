"""Plugins that choose the frames to analyse."""
