"""Plugins that find the 68 facial landmarks."""
