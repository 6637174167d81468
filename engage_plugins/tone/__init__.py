"""Classifiers of the tone of voice."""
