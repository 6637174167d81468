"""The `engage` command. Its modules import the pipeline only when a command runs."""
