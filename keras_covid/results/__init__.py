"""What `explain` and `segment` write for each scan."""
