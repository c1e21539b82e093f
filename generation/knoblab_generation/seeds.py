"""The seed of one response, for a generator that draws its own random numbers."""

import hashlib
import json


def response_seed(seed: int, item_id: str, run: int) -> int:
    digest = hashlib.sha256(json.dumps([seed, item_id, run]).encode()).digest()
    return int.from_bytes(digest) % 2**31  # as much as every server and library takes
