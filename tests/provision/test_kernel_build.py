"""The build role. Caching and sources use a stand-in tree; Kconfig's behaviour uses Linux."""

import hashlib
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import write

from labctl import LabctlError
from labctl.provision.lab_kernel import KernelRequest
from labctl.spec.recipe import Patch, Source, read_recipe

pytestmark = pytest.mark.usefixtures("empty_cache")

MAKEFILE = """\
kernelversion: ; @echo 6.12.0
mrproper:
allnoconfig:
\tmkdir -p $(O) && (echo CONFIG_ALWAYS=y; cat $(KCONFIG_ALLCONFIG)) | sort -u >$(O)/.config
linux:
\tmkdir -p $(O)/include/config && echo 6.12.0$(LOCALVERSION) >$(O)/include/config/kernel.release
\tcp main.c $(O)/linux && echo >>{builds}
"""


@pytest.fixture
def tree(tmp_path):
    write(MAKEFILE.format(builds=tmp_path / "builds"), "linux/Makefile")
    write("", "linux/Kconfig")
    write("old\n", "linux/main.c")
    return tmp_path / "linux"


def builds():
    return len(Path("builds").read_text())


def build(source, patches=(), **options):
    request = KernelRequest(source, {"CONFIG_A": "y", **options}, list(patches), set())
    return request.build(lambda stage, share: None)


def test_builds_are_cached_by_content_and_locked(tree):
    source = Source(path=str(tree))
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(build, [source, source])
    moved = Source(path=str(shutil.copytree(tree, tree.with_name("moved {{ 1 }}"))))
    assert first == second == build(moved, CONFIG_ALWAYS="y")
    assert builds() == 1

    assert build(source, CONFIG_B="y") != first
    write("new\n", tree / "main.c")
    assert (build(source).read_text(), builds()) == ("new\n", 3)


def test_patches_apply_by_version_or_are_named(tree):
    source = Source(path=str(tree))
    file = str(
        write("--- a/main.c\n+++ b/main.c\n@@ -1 +1 @@\n-old\n+new\n", "a_b.patch").resolve()
    )
    assert build(source, [Patch(file=file, before="6.13")]).read_text() == "new\n"
    assert build(source, [Patch(file=file, before="6.12")]).read_text() == "old\n"
    with pytest.raises(LabctlError, match=r"a_b\.patch does not apply to Linux 6\.12\.0"):
        build(source, [Patch(file=file)] * 2)


def test_a_download_must_match_its_checksum(tree):
    tarball = Path(shutil.make_archive("linux", "gztar", tree.parent, "linux"))
    handler = partial(SimpleHTTPRequestHandler, directory=tree.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{tarball.name}"
        try:
            with pytest.raises(LabctlError, match="checksum"):
                build(Source(url=url, sha256="0" * 64))
            kernel = build(Source(url=url, sha256=hashlib.sha256(tarball.read_bytes()).hexdigest()))
        finally:
            server.shutdown()
    assert (build(Source(path=str(tarball.resolve()))), builds()) == (kernel, 1)


def test_a_recipe_may_build_a_driver_that_the_usual_kernel_does_not_unpack(tree):
    write("disk\n", tree / "drivers/scsi/sd.c")
    makefile = tree / "Makefile"
    makefile.write_text(makefile.read_text().replace("cp main.c", "cp drivers/scsi/sd.c"))
    tarball = shutil.make_archive("linux", "gztar", tree.parent, "linux")
    recipe = read_recipe(write("config: {CONFIG_SCSI: y}", "kernels/disk.yaml"))

    def build_with(*recipes):
        request = KernelRequest.of(recipes, Source(path=str(Path(tarball).resolve())))
        stand_in = replace(request, options={"CONFIG_A": "y"}, patches=[])
        return stand_in.build(lambda stage, share: None)

    with pytest.raises(LabctlError, match=r"drivers/scsi/sd\.c"):
        build_with()
    assert build_with(recipe).read_text() == "disk\n"


def test_an_option_that_linuxs_kconfig_drops_stops_the_build(cli):
    recipe = write("config: {CONFIG_TCP_CONG_HIGHSPEED: y}", "kernels/typo.yaml")
    result = cli("provision", "--kernel", recipe)
    assert result.exit_code == 1
    assert "the final .config lacks CONFIG_TCP_CONG_HIGHSPEED=y;" in result.stderr
