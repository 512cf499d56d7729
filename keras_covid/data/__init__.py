"""From files to data sets: layouts, patient splits, the slice cache, augmentation, audit."""
