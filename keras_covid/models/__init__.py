"""The two networks and their baselines, as Keras functional models."""
