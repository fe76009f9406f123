"""Declarations for `paddle.autograd`."""
