"""The gate, which masks secrets in a text and finds instructions planted for the agent.

It is made of pure functions that take time linear in the text. Start reading at `gate.py`.
"""
