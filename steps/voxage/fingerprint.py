"""Short digests that tell whether an artifact still matches its settings and inputs."""

import hashlib
import json
from typing import Any


def fingerprint(*parts: Any) -> str:
    """Digest JSON values and settings objects into 16 hexadecimal digits."""
    text = json.dumps(parts, sort_keys=True, default=lambda part: part.model_dump(mode="json"))
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
