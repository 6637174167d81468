"""Gaze and closed eyes."""
