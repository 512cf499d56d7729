"""What `import keras_covid` offers beside readers and networks. It calls the commands' code."""
