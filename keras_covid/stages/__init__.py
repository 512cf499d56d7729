"""The pipeline: stages as plain functions, their artifacts, and their lineage."""
