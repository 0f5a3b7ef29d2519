"""`python -m afterwit`."""

from afterwit.cli.main import main

main()
