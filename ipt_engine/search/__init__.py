"""The search for a good sequence: strategies propose, workers measure, and a final check decides."""
