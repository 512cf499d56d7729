"""Serialisable layers, written in `keras.ops` so that they run on any Keras back end."""
