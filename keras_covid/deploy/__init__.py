"""From a run to what is served."""
