"""Put the library's messages into the words of the command line."""

import re

import click

_OPTION = re.compile(r"`([a-z_]+)(?:='([\w-]+)')?`")


def with_flags(message: str, command: click.Command) -> str:
    """Rewrite `min_length` as --min-length, and `method='counts'` as --method counts."""
    flags = {flag for parameter in command.params for flag in parameter.opts}

    def rewritten(match: re.Match[str]) -> str:
        flag = "--" + match[1].replace("_", "-")
        return " ".join(filter(None, (flag, match[2]))) if flag in flags else match[0]

    return _OPTION.sub(rewritten, message)
