"""Decoding JPEG images. Pillow, which Paddle itself requires, is the reference."""

import io

import numpy as np

from apitest.inputs.draw import Domain, Draw
from apitest.specs.toolkit import Tensor, api, option, torch

_CHROMA_TO_RGB = np.array([[0, -0.344136, 1.772], [1.402, -0.714136, 0]])


def _flat_tiles(draw: Draw) -> np.ndarray:
    """A file that every decoder reads alike: flat 8x8 tiles, in colours that round and truncate alike."""
    from PIL import Image

    chroma = np.mgrid[-30:31, -30:31].reshape(2, -1).T
    fractions = (chroma @ _CHROMA_TO_RGB) % 1
    palette = chroma[((fractions > 0.05) & (fractions < 0.4)).all(1)] + 128
    side = min(max(int((draw.size / 100) ** 0.5), 1), 32)
    tiles = np.dstack(
        [draw.rng.integers(60, 196, (side, side + 1)), draw.rng.choice(palette, (side, side + 1))]
    )
    pixels = tiles.astype(np.uint8).repeat(8, 0).repeat(8, 1)
    file = io.BytesIO()
    image = Image.frombytes("YCbCr", (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
    image.save(file, "JPEG", quality=100, subsampling=0)
    # Decoders ignore what follows the end-of-image marker.
    return np.frombuffer(file.getvalue().ljust(draw.size, b"\0")[: draw.size], np.uint8)


@api("vision.ops.decode_jpeg", x=Domain(_flat_tiles), narrowed="The bytes must be a JPEG file.")
def decode_jpeg(x: Tensor, mode: str) -> Tensor:
    from PIL import Image

    image = Image.open(io.BytesIO(x.numpy(force=True).tobytes()))
    colours = option({"unchanged": image.mode, "gray": "L", "rgb": "RGB"}, mode)
    image.draft(colours, None)  # Grey is the file's own luminance, not one recomputed from RGB.
    return torch.tensor(np.atleast_3d(np.array(image.convert(colours)))).permute(2, 0, 1)
