"""A real host's build, on a stand-in tree. Linux's own Kconfig meets it in tests/vms."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from coreutils import coreutils  # noqa: F401
from support import ROOT, write

FILES = ROOT / "playbooks/roles/kernel_build/files"
MAKEFILE = """\
all: ; mkdir -p include/config && echo {version}$(LOCALVERSION) >include/config/kernel.release
kernelversion: ; @echo {version}
olddefconfig: ; tac .config | awk -F= '!seen[$$1]++' >new && mv new .config
localmodconfig: ; sed -i '/=m$$/d' .config && sed '1d; s/.*/CONFIG_\\U&\\E=m/' $(LSMOD) >>.config
bindeb-pkg: ; for p in image headers; do touch ../linux-$$p-{version}$(LOCALVERSION)_1.deb; done
"""
DRIVERS = "obj-$(CONFIG_I40E) += i40e.o\nobj-$(CONFIG_DM_MOD)\t:= other.o \\\n\tdm-mod.o\n"


@pytest.fixture(autouse=True)
def builder(coreutils):  # noqa: F811
    for version in ("6.1.9", "6.6.9", "6.12.9"):
        write(MAKEFILE.format(version=version), "linux/Makefile")
        write("", "linux/Kconfig")
        write("", "linux/certs/present.pem")
        write(DRIVERS, "linux/drivers/Makefile")
        shutil.make_archive(f"sources/linux-source-{version[:-2]}", "gztar", ".", "linux")
    # The tools that a build asks for, and that this tree has no use for.
    for tool in ("gcc", "rsync", "depmod", "cpio", "dpkg-buildpackage", "dh_listpackages"):
        write("#!/bin/sh\n", f"bin/{tool}").chmod(0o755)
    shutil.copy(FILES / "package.sh", "format.sh")
    write("CONFIG_I40E=m\nCONFIG_DM_MOD=m\nCONFIG_SND=m\n", "base.config")
    write("CONFIG_MINE=m\n", "options")
    write("dm_mod\ni40e\n", "host-modules")
    write("i40e the port eno1\ndm_mod the root disk\n", "host-drivers")


def build(host="6.1.0-50-amd64", status=0, **more):
    settings = dict.fromkeys(["SOURCE", "OWNER", "TRIM"], "") | more
    settings |= {"NAME": "mine", "FORMAT": "deb", "HOST_RELEASE": host}
    settings |= {"CACHE": Path("cache").resolve(), "LABCTL_SOURCES": Path("sources").resolve()}
    settings["PATH"] = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    command = ["bash", FILES / "build-kernel.sh"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == status, done.stderr + Path("log").read_text()
    if status:
        return done.stderr
    first, *facts = done.stdout.splitlines()
    outcome, _, folder = first.partition(" ")
    return dict(fact.split("=", 1) for fact in facts) | {"outcome": outcome, "folder": Path(folder)}


def config(built):
    return (built["folder"] / "config").read_text().splitlines()


def test_the_hosts_own_series_is_built_with_its_headers_and_then_cached():
    built = build()
    assert (built["release"][:11], built["remark"]) == ("6.1.9-mine-", "")
    assert built["file"] == f"linux-image-{built['release']}_1.deb"
    assert built["headers"] == f"linux-headers-{built['release']}_1.deb"
    assert build() == built | {"outcome": "cached"}


@pytest.mark.parametrize(("host", "series"), [("6.2.0-1-generic", "6.6"), ("7.0.1", "6.12")])
def test_another_series_is_the_next_newer_and_what_differs_is_said(host, series):
    write("i40e\nretired\n", "host-modules")
    difference = f"the source is Linux {series} and the host's own kernel is {host[:3]},"
    assert difference in build(host, DRY_RUN="yes")["remark"]
    remark = build(host)["remark"]
    assert difference in remark
    assert "these modules are gone: retired;" in remark


def test_trimming_keeps_the_hosts_modules_and_the_recipes():
    modules = {line for line in config(build(TRIM="yes")) if line.endswith("=m")}
    assert modules == {"CONFIG_I40E=m", "CONFIG_DM_MOD=m", "CONFIG_MINE=m"}
    assert "CONFIG_SND=m" in config(build())


def test_a_kernel_that_lacks_a_driver_is_refused_before_it_is_compiled_or_from_the_cache():
    build()
    write("tg3 the port eno2\n", "host-drivers")
    assert "needs: tg3 (the port eno2);" in build(status=1)
    write("CONFIG_MINE=y\n", "options")
    assert "needs: tg3 (the port eno2);" in build(status=1)
    assert "== compiling" not in Path("log").read_text()


def test_options_that_name_the_distributions_own_files_are_cleared():
    kept = ['CONFIG_SYSTEM_BLACKLIST_HASH_LIST="certs/present.pem"', 'CONFIG_MODPROBE_PATH="/none"']
    base = Path("base.config").read_text() + 'CONFIG_EFI_SBAT_FILE="kernel.sbat"\n'
    write(base + "\n".join(kept), "base.config")
    assert {'CONFIG_EFI_SBAT_FILE=""', *kept} <= set(config(build()))
