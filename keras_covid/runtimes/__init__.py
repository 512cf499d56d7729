"""One interface for a trained model, wherever it runs."""
