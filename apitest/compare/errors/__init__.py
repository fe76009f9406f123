"""The honest sources of error, each with the reruns that measure it."""
