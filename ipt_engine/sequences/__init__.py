"""Sequences: their steps, their constraints and their size."""
