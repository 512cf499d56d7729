"""From files to oriented slices. Decodes and orients only, and loads no back end."""
