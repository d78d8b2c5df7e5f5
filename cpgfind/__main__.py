"""Lets `python -m cpgfind` stand in for the command."""

from cpgfind.cli.main import run

run()
