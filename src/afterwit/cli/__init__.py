"""`afterwit`: the command line."""
