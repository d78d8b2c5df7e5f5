"""Models as YAML files: finding, reading and writing them."""
