"""Reading and writing files. Nothing here runs a model."""
