"""The distributions and transforms of `paddle.distribution`."""
