"""The folder that holds uploaded files until they have been imported."""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from saltic.errors import CollectionError, InputError
from saltic.hidden_files import is_hidden
from saltic.importer import sidecars
from saltic.index.files.local import LocalFiles

_MAX_DEPTH = 50
_SPARE_BYTES = 200_000_000  # so that an upload never fills the disk under the catalog
# Windows reads a colon as a drive or a stream, and drops a name's last dots and spaces.
_REFUSED = re.compile(r"[\0:]|[. ]$" if sys.platform == "win32" else r"\0")


@dataclass(frozen=True, slots=True)
class Incoming:
    """One upload's files, under the names and folders that the sender gave."""

    folder: Path

    def path_of(self, name: str) -> Path:
        """Raises `InputError` for any name that could lead out of the folder."""
        parts = name.replace("\\", "/").split("/")
        if len(parts) > _MAX_DEPTH or any(
            e in ("", ".", "..") or _REFUSED.search(e) for e in parts
        ):
            raise InputError(f"{name[:100]!r} is not a relative file name, such as scans/a.jpg")
        return self.folder.joinpath(*parts)

    def size_of(self, name: str) -> int | None:
        try:
            return self.path_of(name).stat().st_size
        except OSError:  # if the name itself is at fault, writing will say so
            return None

    def write(self, name: str, data: bytes, offset: int) -> None:
        """Make `data` the end of a file from `offset` on, so that a part can be sent again."""
        path = self.path_of(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free < len(data) + _SPARE_BYTES:
                raise CollectionError("the server's disk has no room for this upload")
            with path.open("ab") as file:
                file.truncate(offset)
                file.write(data)
        except OSError as error:
            raise InputError(f"cannot store {name[:100]!r}: {error.strerror}") from None

    def flush(self) -> None:
        LocalFiles(self.folder).flush()

    def paths(self) -> list[Path]:
        """The files and folders at the top, but for sidecars, which are read with their picture."""
        names = [path.name for path in self.folder.glob("*") if not is_hidden(path.name)]
        beside = {
            sidecar for name in names for sidecar in {*sidecars.possible_names(name)} - {name}
        }
        return [self.folder / name for name in sorted(set(names) - beside)]

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
