"""How good a sequence is for a table and a model, measured quickly and on shared splits."""
