"""Heat maps of what a network saw."""
