"""Gaze in a pair who wear eye-tracking glasses."""
