"""Answers as JSON, as text, as HTML and as pictures."""
