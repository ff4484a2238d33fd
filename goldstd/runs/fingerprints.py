"""Short names for everything that decides a run or a model (rule 9)."""

import hashlib
import json
from typing import Any


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
