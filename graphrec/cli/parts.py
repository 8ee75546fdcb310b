"""A folder of Parquet parts, which takes the place of an older one only when it is complete."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from graphrec.errors import GraphrecError, UsageError

if TYPE_CHECKING:
    import pandas as pd

_PART = "part-" + "[0-9]" * 6 + ".parquet"


@contextmanager
def parts_folder(path: Path) -> Iterator[Callable[["Iterable[pd.DataFrame]"], None]]:
    """Yield a function that writes each table as a part."""
    target = path.resolve()
    _refuse_other_files(target)
    try:
        work = TemporaryDirectory(prefix=".graphrec-", dir=target.parent)
    except OSError as error:
        raise GraphrecError(f"cannot write {path}: {error.strerror}.") from error
    with work as name:
        draft = Path(name, "new")
        draft.mkdir()

        def write(tables: "Iterable[pd.DataFrame]") -> None:
            for number, table in enumerate(tables):
                table.to_parquet(draft / f"part-{number:06}.parquet", index=False)

        yield write
        _refuse_other_files(target)
        if target.exists():
            draft.chmod(target.stat().st_mode)
            target.rename(Path(name, "old"))
        draft.rename(target)


def _refuse_other_files(folder: Path) -> None:
    if folder.exists() and not (
        folder.is_dir() and all(each.is_file() and each.match(_PART) for each in folder.iterdir())
    ):
        raise UsageError(f"{folder} holds more than graphrec's parts. Name a new or empty folder.")
