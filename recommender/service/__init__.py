"""The HTTP service: one process that talks to clients, and killable workers that read tables and search."""
