"""A saved sequence put to work on new rows."""
