"""Many runs at once: KerasTuner searches, and the papers' experiments."""
