"""Short digests that tell whether an artifact still matches its settings and inputs."""

import hashlib
import json
from pathlib import Path
from typing import Any


def fingerprint(*parts: Any) -> str:
    """Digest JSON values and settings objects into 16 hexadecimal digits."""
    text = json.dumps(parts, sort_keys=True, default=lambda part: part.model_dump(mode="json"))
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def file_digest(path: Path, start: int = 0) -> str:
    """Digest a file from byte `start` on, at about the speed of reading it."""
    import xxhash

    with path.open("rb", buffering=0) as file:
        file.seek(start)
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def bytes_digest(content: bytes | memoryview) -> str:
    """What `file_digest` gives for a file with this content."""
    import xxhash

    return xxhash.xxh3_128_hexdigest(content)
