"""A small stand-in for TF Serving, with its gRPC and REST protocols."""
