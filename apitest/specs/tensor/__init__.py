"""Declarations for `paddle` and `paddle.Tensor`."""
