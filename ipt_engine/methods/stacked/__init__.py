"""Methods that hold a model of the classes over many columns."""
