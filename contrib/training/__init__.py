"""Recipes that train the built-in models. See README.md in this folder."""
