"""From sequences to tables of numbers: the work below both the command line and the Python API."""
