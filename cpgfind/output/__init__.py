"""The writers, which turn the tables of the pipeline into files."""
