"""Declarations for `paddle.linalg`."""
