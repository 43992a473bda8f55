"""A regular package, so that worker processes import it and not the stray `tests` of a dependency."""
