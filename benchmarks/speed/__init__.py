"""Our speed beside PyTorch's: `make bench`. The `pytorch_*` files run in their own environment."""
