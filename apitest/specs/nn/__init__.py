"""Declarations for `paddle.nn.functional`, `paddle.nn.quant` and `paddle.nn.utils`."""
