"""paddle.fft and paddle.signal."""

from collections.abc import Callable, Sequence
from typing import Any

from apitest.inputs.domains import between
from apitest.specs.helpers.shape_arguments import from_start
from apitest.specs.toolkit import F, Tensor, api, default_float, floating, torch

Sizes = Sequence[int] | None
_window = between(0.2, 1.5)


def _transform(kind: str, x: Tensor, s: Sizes, axes: Sizes, norm: str) -> Tensor:
    if s is not None and min(s) <= 0:
        raise ValueError("the length of a transform must be positive")
    axes = range(x.ndim - len(x.shape if s is None else s), x.ndim) if axes is None else axes
    axes = [from_start(axis, x.ndim) for axis in axes]
    x = floating(x)
    # torch cannot transform an empty batch: transform a batch of zeros, and keep none of it.
    empty = [axis for axis in range(x.ndim) if not x.shape[axis] and axis not in axes]
    result = getattr(torch.fft, f"{kind}n")(x.sum(empty, keepdim=True) if empty else x, s, axes, norm)
    for axis in empty:
        result = result.narrow(axis, 0, 0)
    return result


def _declare(kind: str) -> None:
    @api(f"fft.{kind}")
    def along_one_axis(x: Tensor, n: int | None, axis: int, norm: str) -> Tensor:
        return _transform(kind, x, None if n is None else [n], [axis], norm)

    @api(f"fft.{kind}2")
    def along_two_axes(x: Tensor, s: Sizes, axes: Sizes, norm: str) -> Tensor:
        if x.ndim < 2 or any(sizes is not None and len(sizes) != 2 for sizes in (s, axes)):
            raise ValueError("a 2-D transform takes two axes and two lengths")
        return _transform(kind, x, s, axes, norm)

    @api(f"fft.{kind}n")
    def along_many_axes(x: Tensor, s: Sizes, axes: Sizes, norm: str) -> Tensor:
        return _transform(kind, x, s, axes, norm)


for _kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _declare(_kind)


def _frequencies(name: str) -> Callable[..., Tensor]:
    def frequencies(n: int, d: float, dtype: Any, requires_grad: bool = False) -> Tensor:
        if n * d == 0:
            raise ValueError("neither n nor d may be zero")
        return getattr(torch.fft, name)(n, d, dtype=torch.float64).to(default_float(dtype))

    return frequencies


for _name in ("fftfreq", "rfftfreq"):
    api(f"fft.{_name}")(_frequencies(_name))


@api("fft.fftshift", exact=True)
def fftshift(x: Tensor, axes: Any) -> Tensor:
    return torch.fft.fftshift(x, axes)


@api("fft.ifftshift", exact=True)
def ifftshift(x: Tensor, axes: Any) -> Tensor:
    return torch.fft.ifftshift(x, axes)


def _check_framing(hop_length: int, axis: int) -> None:
    if hop_length <= 0 or axis not in (0, -1):
        raise ValueError("hop_length must be positive, and axis 0 or -1")


@api("signal.frame", exact=True)
def frame(x: Tensor, frame_length: int, hop_length: int, axis: int) -> Tensor:
    _check_framing(min(hop_length, frame_length), axis)
    frames = x.unfold(axis, frame_length, hop_length)
    return frames.mT if axis else frames.movedim(-1, 1)


@api("signal.overlap_add")
def overlap_add(x: Tensor, hop_length: int, axis: int) -> Tensor:
    _check_framing(hop_length, axis)
    frames = x if axis else x.movedim((0, 1), (-1, -2))
    frame_length, count = frames.shape[-2:]
    positions = torch.arange(frame_length)[:, None] + torch.arange(count) * hop_length
    signal = x.new_zeros(*frames.shape[:-2], (count - 1) * hop_length + frame_length)
    return signal.index_add(-1, positions.flatten(), frames.flatten(-2)).movedim(-1, axis)


def _centred_window(x: Tensor, window: Tensor | None, win_length: int | None, n_fft: int) -> Tensor:
    """As a column of `n_fft` elements."""
    length = n_fft if win_length is None else win_length
    window = x.real.new_ones(length) if window is None else window
    if window.shape != (length,) or not 0 < length <= n_fft:
        raise ValueError("the window must have win_length elements, and at most n_fft")
    return F.pad(window, ((n_fft - length) // 2, (n_fft - length + 1) // 2))[:, None]


@api("signal.stft", window=_window)
def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Tensor | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool | None,
) -> Tensor:
    if x.ndim not in (1, 2) or not x.shape[-1]:
        raise ValueError("x must be one signal or a batch of them, with at least one sample")
    if center:
        x = F.pad(x[None], (n_fft // 2, n_fft // 2), pad_mode)[0]
    if not 0 < n_fft <= x.shape[-1]:
        raise ValueError("a frame of n_fft samples must fit in the padded signal")
    frames = frame(x, n_fft, n_fft // 4 if hop_length is None else hop_length, -1)
    frames = frames * _centred_window(x, window, win_length, n_fft)
    kind = "rfft" if onesided or (onesided is None and not frames.is_complex()) else "fft"
    return _transform(kind, frames, None, [-2], "ortho" if normalized else "backward")


@api(
    "signal.istft",
    window=_window.but(edges="none"),
    narrowed="The overlapping windows must not add up to zero, since the result is divided by them.",
)
def istft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Tensor | None,
    center: bool,
    normalized: bool,
    onesided: bool,
    length: int | None,
    return_complex: bool,
) -> Tensor:
    bins = n_fft // 2 + 1 if onesided else n_fft
    if x.ndim not in (2, 3) or not x.numel() or x.shape[-2] != bins or (onesided and return_complex):
        raise ValueError("x is not a spectrogram of these settings")
    window = _centred_window(x, window, win_length, n_fft)
    hop_length = n_fft // 4 if hop_length is None else hop_length
    frames = _transform(
        "ifft" if return_complex else "irfft", x, [n_fft], [-2], "ortho" if normalized else "backward"
    )
    signal = overlap_add(frames * window, hop_length, -1)
    envelope = overlap_add(window.square().expand(-1, x.shape[-1]), hop_length, -1)
    start = n_fft // 2 if center else 0
    kept = slice(start, len(envelope) - start if length is None else start + length)
    if (envelope[kept] == 0).any():
        raise ValueError("the windows leave gaps")
    return signal[..., kept] / envelope[kept]
