"""What the rules say about one table."""
