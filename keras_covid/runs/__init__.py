"""What runs and exports store, and its format versions."""
