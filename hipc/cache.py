"""Where hipc keeps the parser's tables and the library's index, which take a second to build."""

import os


def cache_file(name: str) -> str | None:
    """A path in the user's own cache folder, or None if there is no folder that only this user can write."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "hipc")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return None
    private = status.st_uid == os.getuid() and not status.st_mode & 0o022
    return os.path.join(folder, name) if private else None
