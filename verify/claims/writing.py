"""Writing a claim file."""

import json
from collections.abc import Iterable, Mapping


def file_text(top: Mapping[str, object], claims: Iterable[Mapping[str, object]]) -> str:
    """The values are strings or lists of them, which JSON and TOML write alike."""
    return "\n[[claim]]\n".join(
        "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
        for table in (top, *claims)
    )
