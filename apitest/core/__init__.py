"""Dtypes, host tensors, outcomes, verdicts and errors. Imports no framework."""
