"""Phones, yawns, raised hands and behaviours of your own for engage, by SigLIP."""
