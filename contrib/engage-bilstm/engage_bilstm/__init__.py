"""Engagement from how a person moves over time, after Copur's BiLSTM."""
