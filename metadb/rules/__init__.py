"""The map and the trees, and how they are learned."""
