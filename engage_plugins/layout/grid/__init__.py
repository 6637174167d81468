"""Tiles found by their straight outlines, and by the rows and columns that they stand in."""
