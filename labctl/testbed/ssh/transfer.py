"""A host's part of a bundle on its way there, and its raw files on their way back."""

import base64
import io
import shutil
import tarfile
import tempfile
import threading
from pathlib import Path

from labctl.remote.host import HostError, Remote

_LOGS = (".log", ".err")


def packed(folder: Path) -> str:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for path in folder.iterdir():
            tar.add(path, path.name)
    return base64.b64encode(archive.getvalue()).decode()


def fetch_raw_files(remote: Remote, raw: Path, cancelled: threading.Event) -> None:
    with tempfile.TemporaryFile(dir=raw) as archive:
        remote.stream("send_raw_files", archive, timeout_s=60, cancelled=cancelled)
        archive.seek(0)
        try:
            with tarfile.open(fileobj=archive, mode="r:") as tar:
                for member in filter(tarfile.TarInfo.isfile, tar):
                    _keep(remote, tar, member, raw / Path(member.name).name)
        except tarfile.TarError as error:
            raise HostError(f"{remote.name}: its raw files came damaged: {error}") from None


def _keep(remote: Remote, tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    content = tar.extractfile(member)
    assert content is not None
    with path.open("wb") as file:
        if path.suffix in _LOGS:
            file.write(remote.redact(content.read()))
        else:
            shutil.copyfileobj(content, file)
