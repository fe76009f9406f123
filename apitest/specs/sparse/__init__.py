"""Declarations for `paddle.sparse`."""
