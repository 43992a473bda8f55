"""How good a sequence is for a table and a classifier, measured quickly and on shared splits."""
