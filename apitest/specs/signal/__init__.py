"""Declarations for `paddle.fft`, `paddle.signal` and `paddle.audio`."""
