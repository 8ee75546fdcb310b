"""Option groups that Python and the command line share.

They import nothing heavy, so that `graphrec --help` can list them at once.
"""


def flag(option: str) -> str:
    """How the command line spells an option."""
    return "--" + option.replace("_", "-")
