"""Who may be analysed, and the enforcement of that."""
