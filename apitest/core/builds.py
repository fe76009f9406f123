"""The build of torch that every message names."""

INSTALL_CPU_TORCH = "pip install torch --index-url https://download.pytorch.org/whl/cpu"
"""It brings no `nvidia-*` packages, so it cannot overwrite Paddle's."""
