"""What a table shows about its columns, and the steps that this calls for."""
