import subprocess

import pytest

from labctl.errors import InputError
from labctl.store.durable import locked


def test_a_child_that_shares_the_file_does_not_keep_its_lock(tmp_path):
    path = tmp_path / "run.json"
    with locked(path, create=True) as file:
        # Any child has the file between its fork and its exec. This one stays in that state.
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[file.fileno()])
        with pytest.raises(InputError, match="another labctl is writing"), locked(path):
            pass
    with child, locked(path):
        assert child.poll() is None
