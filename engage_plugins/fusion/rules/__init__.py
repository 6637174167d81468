"""The paper's fusion: engagement by rule, and the moments that stand out."""
