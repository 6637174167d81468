"""Slides, told apart by the text and drawings that vanish from the screen."""
