"""`Resources`, beside the `Pool` that takes it."""

from apitest.workers.resources import Resources

__all__ = ["Resources"]
