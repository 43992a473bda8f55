"""Deciding each column's kind from its cells."""
