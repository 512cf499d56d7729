"""Results as DICOM. They alone carry a patient's identity."""
