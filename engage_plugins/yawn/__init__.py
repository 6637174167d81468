"""Yawn detectors."""
