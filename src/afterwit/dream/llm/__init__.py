"""Putting one question to the model that the user has named: an agent program, another command, or an endpoint."""
