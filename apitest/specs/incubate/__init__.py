"""Declarations for `paddle.incubate`."""
