"""The sources of `engage watch`."""
