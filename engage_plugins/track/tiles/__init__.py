"""Following faces from frame to frame, and telling people from pictures."""
