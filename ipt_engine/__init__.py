"""One dataset: its columns, the methods that prepare them, and the search for a good sequence."""
