"""The made-up lecture of `engage demo`: a presenter, five guests, slides and a synthetic voice."""
