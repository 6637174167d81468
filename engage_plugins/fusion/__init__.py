"""Plugins that turn observations into engagement and highlights."""
