"""From a scan to its lung and lesion masks, and whether it is a whole chest."""
