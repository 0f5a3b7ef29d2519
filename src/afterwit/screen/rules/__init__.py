"""One module for each family of instruction. `../rule.py` explains the notation."""
