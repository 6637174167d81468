"""The transcript and the chat that come with a recording."""
