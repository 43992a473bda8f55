"""Preprocessing suggestions for a table, a target and a classifier."""
