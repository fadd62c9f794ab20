"""Divides models by a hash of their names, so that changing one model moves no other to another cell or pack."""

import hashlib
import math

MAX_UNDIVIDED_MODELS = 32
MODELS_PER_BUCKET = 16


def bucket_count(models: int) -> int:
    """A power of two. After a change a player downloads the list of buckets and one of them, so both stay short."""
    if models <= MAX_UNDIVIDED_MODELS:
        return 1
    return 1 << round(math.log2(min(models / MODELS_PER_BUCKET, math.sqrt(2 * models))))


def bucket_of(name: str, count: int) -> int:
    """Names that share a bucket also share one when there are fewer buckets."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="surrogatepass")).digest()[:4], "little") % count
