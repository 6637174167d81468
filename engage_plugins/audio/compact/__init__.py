"""Speech, applause, laughter and pauses with a small network that companies may use."""
