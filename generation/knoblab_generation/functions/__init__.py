"""Systems that are a user's Python function. Only `calling.py` runs their code."""
