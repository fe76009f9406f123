"""The environment variables that a runner sets for its device. Imports no framework."""

FULL_PRECISION = {"gpu": {"NVIDIA_TF32_OVERRIDE": "0"}, "xpu": {"XPU_PADDLE_FC_FLOAT": "1"}}
"""By device. Without these, float32 products and convolutions round their inputs to 11 bits."""
