"""Where the command starts, whether as `cpgfind` or as `python -m cpgfind`."""

import signal


def run() -> None:
    # Until our handlers are in place, Ctrl-C must end the process and not raise inside an import.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    from cpgfind.cli.main import main

    main()


if __name__ == "__main__":
    run()
