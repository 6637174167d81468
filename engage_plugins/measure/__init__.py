"""Measures of what people do."""
