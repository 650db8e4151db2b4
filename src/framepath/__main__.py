"""The entry point. Loading the command line takes a moment, in which Ctrl-C must be quiet too."""

import sys

from framepath.machine.runtime import explain_unloadable

INTERRUPTED_EXIT_CODE = 130


def main() -> None:
    try:
        from framepath import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_EXIT_CODE)
    except (ImportError, OSError) as error:
        if explained := explain_unloadable(error):
            sys.exit(f"framepath: {explained}")
        raise


if __name__ == "__main__":
    main()
