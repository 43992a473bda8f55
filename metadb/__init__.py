"""Many datasets: what the search found on a corpus, and the rules learned from it."""
