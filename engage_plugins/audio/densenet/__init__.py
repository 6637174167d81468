"""Speech, applause, laughter and pauses with DenseNet-121."""
