"""The fixed part of the benchmark. Any change in this folder makes every cached score stale."""
