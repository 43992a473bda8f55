"""The measures that describe a table and each of its attributes."""
