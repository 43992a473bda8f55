"""What a table shows about its columns, before any step is tried."""
