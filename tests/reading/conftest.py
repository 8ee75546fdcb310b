from itertools import count

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a new file, and return its path."""
    numbers = count()

    def save(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"file{next(numbers)}.csv")
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save
