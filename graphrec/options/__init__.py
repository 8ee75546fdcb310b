"""Option groups that Python and the command line share.

They import nothing heavy, so that `graphrec --help` can list them at once.
"""
