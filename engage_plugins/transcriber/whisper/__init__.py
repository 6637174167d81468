"""OpenAI's Whisper, run locally."""
