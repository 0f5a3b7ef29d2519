"""Changing the hosts' config files, for `afterwit setup`."""
