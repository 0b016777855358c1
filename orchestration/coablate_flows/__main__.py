"""The start of the `coablate` command."""

from coablate_flows.startup import interruptible_process


def main() -> None:
    with interruptible_process():
        from coablate_flows import cli

        cli.main()


if __name__ == "__main__":
    main()
