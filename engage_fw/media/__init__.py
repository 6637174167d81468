"""The only code that opens recordings and pictures."""
