"""Errors, and the phrases that messages are made of."""
