"""paddle.audio.functional and the window functions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import strictly
from apitest.inputs.draw import Domain
from apitest.specs.toolkit import F, Tensor, api, default_float, option, torch

# Slaney's mel scale is linear up to 1 kHz, and then has 27 steps for each factor of 6.4.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, math.log(6.4) / 27
_powers = Domain(lambda draw: draw.spread(lambda uniform: 10 ** (uniform * 15 - 12)), edges="all")


def _centred(size: int) -> np.ndarray:
    return np.arange(size) - (size - 1) / 2


def _cosine_sum(size: int, coefficients: Any) -> np.ndarray:
    return np.cos(np.linspace(-np.pi, np.pi, size)[:, None] * np.arange(len(coefficients))) @ coefficients


def _bohman(size: int) -> np.ndarray:
    distance = np.abs(np.linspace(-1, 1, size))
    return (1 - distance) * np.cos(np.pi * distance) + np.sin(np.pi * distance) / np.pi


def _tukey(size: int, alpha: float = 0.5) -> np.ndarray:
    if alpha <= 0:
        return np.ones(size)
    from_edge = 1 - np.abs(np.linspace(-1, 1, size))
    return np.sin(np.pi / 2 * np.minimum(from_edge / min(alpha, 1), 1)) ** 2


def _taylor(size: int, nbar: int = 4, sll: float = 30, norm: bool = True) -> np.ndarray:
    level = (math.acosh(10 ** (sll / 20)) / math.pi) ** 2
    orders = np.arange(1, nbar)
    zeros = nbar**2 * (level + (orders - 0.5) ** 2) / (level + (nbar - 0.5) ** 2)
    squares = orders[:, None] ** 2
    others = (1 - squares / orders**2 + np.eye(nbar - 1)).prod(1)
    coefficients = (-1.0) ** (orders + 1) * (1 - squares / zeros).prod(1) / others
    window = 1 + np.cos(2 * np.pi / size * _centred(size)[:, None] * orders) @ coefficients
    return window / (1 + coefficients.sum()) if norm else window


def _exponential(size: int, center: float | None = None, tau: float = 1.0) -> np.ndarray:
    return np.exp(-np.abs(_centred(size) if center is None else np.arange(size) - center) / tau)


_SYMMETRIC_WINDOWS: dict[str, Callable[..., np.ndarray]] = {
    "bartlett": np.bartlett,
    "blackman": np.blackman,
    "bohman": _bohman,
    "cosine": lambda size: np.cos(np.pi / size * _centred(size)),
    "exponential": _exponential,
    "gaussian": lambda size, std: np.exp(-0.5 * (_centred(size) / std) ** 2),
    "general_cosine": _cosine_sum,
    "general_gaussian": lambda size, p, std: np.exp(-0.5 * np.abs(_centred(size) / std) ** (2 * p)),
    "general_hamming": lambda size, alpha: _cosine_sum(size, [alpha, 1 - alpha]),
    "hamming": np.hamming,
    "hann": np.hanning,
    "kaiser": np.kaiser,
    "nuttall": lambda size: _cosine_sum(size, [0.3635819, 0.4891775, 0.1365995, 0.0106411]),
    "taylor": _taylor,
    "triang": lambda size: 1 - np.abs(_centred(size)) / ((size + 1) // 2),
    "tukey": _tukey,
}


@api("audio.functional.get_window")
def get_window(window: Any, win_length: int, fftbins: bool, dtype: Any) -> Tensor:
    if window in ("gaussian", "exponential", "kaiser"):
        raise ValueError(f"the {window} window needs parameters")
    kind, *parameters = (window,) if isinstance(window, str) else window
    symmetric = option(_SYMMETRIC_WINDOWS, kind)
    # A periodic window is a symmetric one of one more sample, without its last.
    size = win_length + 1 if fftbins else win_length
    values = np.ones(win_length) if win_length <= 1 else symmetric(size, *parameters)
    return torch.tensor(values[:win_length], dtype=default_float(dtype))


def _plain_window(kind: str) -> Callable[..., Tensor]:
    def window(window_length: int, periodic: bool, dtype: Any, layout: Any, requires_grad: bool) -> Tensor:
        return get_window(kind, window_length, periodic, dtype)

    return window


for _kind in ("bartlett", "blackman", "hann"):
    api(f"{_kind}_window")(_plain_window(_kind))


@api("hamming_window")
def hamming_window(
    window_length: int,
    periodic: bool,
    alpha: float,
    beta: float,
    dtype: Any,
    layout: Any,
    requires_grad: bool,
) -> Tensor:
    return get_window(("general_cosine", [alpha, beta]), window_length, periodic, dtype)


@api("kaiser_window")
def kaiser_window(
    window_length: int, periodic: bool, beta: float, dtype: Any, layout: Any, requires_grad: bool
) -> Tensor:
    return get_window(("kaiser", beta), window_length, periodic, dtype)


@api("audio.functional.hz_to_mel", freq=strictly(0, 4000), narrowed="A frequency is finite and not negative.")
def hz_to_mel(freq: Any, htk: bool) -> Any:
    if isinstance(freq, int | float):
        return hz_to_mel(torch.tensor(freq, dtype=torch.float64), htk).item()
    if htk:
        return 2595 / math.log(10) * torch.log1p(freq / 700)
    above = _KNEE_MEL + (freq.clamp(min=_KNEE_HZ) / _KNEE_HZ).log() / _LOG_STEP
    return torch.where(freq > _KNEE_HZ, above, freq * (_KNEE_MEL / _KNEE_HZ))


@api(
    "audio.functional.mel_to_hz",
    mel=strictly(0, lambda a: 3000 if a.htk else 45),
    narrowed="A frequency is finite and not negative.",
)
def mel_to_hz(mel: Any, htk: bool) -> Any:
    if isinstance(mel, int | float):
        return mel_to_hz(torch.tensor(mel, dtype=torch.float64), htk).item()
    if htk:
        return 700 * torch.expm1(mel * (math.log(10) / 2595))
    above = _KNEE_HZ * ((mel - _KNEE_MEL) * _LOG_STEP).exp()
    return torch.where(mel > _KNEE_MEL, above, mel * (_KNEE_HZ / _KNEE_MEL))


@api("audio.functional.mel_frequencies")
def mel_frequencies(n_mels: int, f_min: float, f_max: float, htk: bool, dtype: Any) -> Tensor:
    mels = torch.linspace(hz_to_mel(f_min, htk), hz_to_mel(f_max, htk), n_mels, dtype=dtype)
    return mel_to_hz(mels, htk)


@api("audio.functional.fft_frequencies")
def fft_frequencies(sr: int, n_fft: int, dtype: Any) -> Tensor:
    if n_fft < 1:
        raise ValueError("a transform of no points has no frequencies")
    return torch.fft.rfftfreq(n_fft, 1 / sr, dtype=torch.float64).to(dtype)


@api("audio.functional.compute_fbank_matrix")
def compute_fbank_matrix(
    sr: int, n_fft: int, n_mels: int, f_min: float, f_max: float | None, htk: bool, norm: Any, dtype: Any
) -> Tensor:
    corners = mel_frequencies(n_mels + 2, f_min, sr / 2 if f_max is None else f_max, htk, dtype)[:, None]
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    bins = fft_frequencies(sr, n_fft, dtype)
    triangles = torch.minimum((bins - low) / (peak - low), (high - bins) / (high - peak)).clamp(min=0)
    if norm == "slaney":
        triangles = triangles * 2 / (high - low)
    elif norm is not None:
        triangles = F.normalize(triangles, norm, -1)
    return triangles


@api("audio.functional.create_dct")
def create_dct(n_mfcc: int, n_mels: int, norm: str | None, dtype: Any) -> Tensor:
    bands, orders = torch.arange(n_mels, dtype=dtype)[:, None], torch.arange(n_mfcc, dtype=dtype)
    scales = option({None: 2, "ortho": ((1 + orders.sign()) / n_mels).sqrt()}, norm)
    return (math.pi / n_mels * (bands + 0.5) * orders).cos() * scales


@api("audio.functional.power_to_db", spect=_powers)
def power_to_db(spect: Tensor, ref_value: float, amin: float, top_db: float | None) -> Tensor:
    if min(ref_value, amin) <= 0 or (top_db or 0) < 0:
        raise ValueError("ref_value and amin must be positive, and top_db must not be negative")
    decibels = 10 * (spect.clamp(min=amin).log10() - math.log10(max(ref_value, amin)))
    return decibels if top_db is None else torch.maximum(decibels, decibels.max() - top_db)
