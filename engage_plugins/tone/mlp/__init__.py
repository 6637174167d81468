"""Calm against neutral speech with a small perceptron."""
