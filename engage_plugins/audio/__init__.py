"""Detectors of sound events."""
