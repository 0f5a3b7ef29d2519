"""Putting one question to the model that the user has named.

That is an agent program, another command, or an endpoint.
"""
