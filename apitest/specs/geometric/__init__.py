"""Declarations for `paddle.geometric`."""
