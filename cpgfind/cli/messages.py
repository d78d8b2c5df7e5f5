"""Show the library's messages, in the words of the command line."""

import re
from contextlib import suppress

import click

_OPTION = re.compile(r"`([a-z_]+)(?:='([\w-]+)')?`")


def with_flags(message: str, command: click.Command) -> str:
    """Rewrite `min_length` as --min-length, and `method='counts'` as --method counts."""
    flags = {flag for parameter in command.params for flag in parameter.opts}

    def rewritten(match: re.Match[str]) -> str:
        flag = "--" + match[1].replace("_", "-")
        return " ".join(filter(None, (flag, match[2]))) if flag in flags else match[0]

    return _OPTION.sub(rewritten, message)


def tell(message: str) -> None:
    """Print one line on standard error. Failing to is no reason to give up the work."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    with suppress(OSError):
        click.echo(f"cpgfind: {shown}", err=True)
