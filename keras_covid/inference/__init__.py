"""The run folder, and from a trained model to slice and scan results."""
