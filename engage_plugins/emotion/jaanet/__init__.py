"""Action units and emotion with JAA-Net."""
