"""What the commands other than `analyze` do."""
