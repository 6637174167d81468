"""What the screen of a call holds: tiles, their captions and a shared screen."""
