"""From a scan to its record."""
