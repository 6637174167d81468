"""Plain data that passes between the stages. Nothing here reads or writes a file."""
