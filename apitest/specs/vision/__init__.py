"""Declarations for `paddle.vision.ops`."""
