# Written by afterwit, which replaces this file when it is set up again.
policy:
  allow_implicit_invocation: false
