"""The `abm` command, which is also `python -m abm`."""

from abm.supervision import supervise


def main() -> None:
    supervise(_command)


def _command() -> None:
    from abm import cli  # here, so that Ctrl-C is already in hand

    cli.main()


if __name__ == "__main__":
    main()
