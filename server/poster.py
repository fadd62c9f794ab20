"""The picture of the embed page. It is encoded anew, so it is small and carries no camera's or author's metadata."""

import base64
import io
from pathlib import Path

from .errors import UserError

MAX_POSTER_PIXELS = 64_000_000
POSTER_SIZE = (1600, 1600)  # At most.
QUALITY = 80


def poster_url(path: Path | None) -> str:
    """A `data:` URL, which is empty if there is no picture."""
    if path is None:
        return ""
    from PIL import Image, ImageOps  # Slow to import, and most commands are given no picture.

    encoded = io.BytesIO()
    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as picture:
            if picture.width * picture.height > MAX_POSTER_PIXELS:
                raise Image.DecompressionBombError(f"it has over {MAX_POSTER_PIXELS:,} pixels")
            picture.thumbnail(POSTER_SIZE)
            ImageOps.exif_transpose(picture).convert("RGBA").save(encoded, "WEBP", quality=QUALITY)
    except (OSError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"{path}: {cause}. Give a PNG, JPEG or WebP picture, such as a screenshot.") from error
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"
