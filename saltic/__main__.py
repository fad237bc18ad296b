"""`python -m saltic` is the `saltic` command."""

from saltic.cli import main

main(prog_name="saltic")
