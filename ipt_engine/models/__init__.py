"""The models that sequences are judged with, their families and their metrics."""
