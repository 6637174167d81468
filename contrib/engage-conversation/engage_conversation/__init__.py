"""Conversation and gaze analysis, after the MAGiC framework."""
