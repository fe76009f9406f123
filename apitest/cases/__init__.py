"""A program made ready to run: its APIs found, its arguments named, its tensors given domains."""
