"""From a run to a checked SavedModel, its int8 model, and its version folder."""
