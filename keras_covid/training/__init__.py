"""Recipes, the distributed training loop, checkpoints and calibration."""
