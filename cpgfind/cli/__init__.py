"""The command line: a module for each command. Each imports the engine only when it runs."""
