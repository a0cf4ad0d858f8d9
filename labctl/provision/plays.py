"""Run playbooks on an inventory's hosts, and tell the user what they do."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from labctl.provision.builds import kernel_cache, read_build_log
from labctl.remote import lease
from labctl.spec.ansible import Transcript, try_playbook
from labctl.spec.inventory import Inventory

# A build's size is not known beforehand; the bar is half full after this many files.
_HALF_WAY_FILES = 2000


class Reporter(Protocol):
    def say(self, text: str) -> None:
        """A line for the user."""

    def show(self, stage: str, share: float, /) -> None:
        """What is going on, and how much of it is done."""


class Plays:
    def __init__(self, inventory: Inventory, reporter: Reporter, *, dry_run: bool = False) -> None:
        self.inventory, self.reporter, self.dry_run = inventory, reporter, dry_run
        self.changed: set[str] = set()
        """The hosts that have changed, or would."""

    def run(self, playbook: str, hosts: list[str], variables: Mapping[str, object]) -> Transcript:
        told = 0

        def tell(transcript: Transcript) -> None:
            nonlocal told
            notes = transcript.notes("changes")
            for host, changes in notes[told:]:
                self.changed.add(host)
                for change in changes:
                    told_as = f"would change: {change}" if self.dry_run else change
                    self.reporter.say(f"{host}: {told_as}")
            told = len(notes)

        with tempfile.TemporaryDirectory(prefix="labctl-") as scratch, lease.watching() as check:

            def watch(transcript: Transcript) -> None:
                check()  # an error here ends Ansible
                tell(transcript)
                self.reporter.show(*_progress(transcript, Path(scratch)))

            ours = {
                "lab_hosts": hosts,
                "kernel_package_cache": str(kernel_cache()),
                "kernel_package_scratch": scratch,
                "kernel_package_owner": os.getpid(),
            }
            # With fewer forks than hosts, reboots would wait for one another.
            options = ["--forks", str(len(hosts))]
            if self.dry_run:
                options.append("--check")
            transcript = try_playbook(
                playbook, self.inventory.path, {**ours, **variables}, watch, options
            )
            check()
        tell(transcript)
        for host, settings in transcript.notes("skipped"):
            for setting in settings:
                self.reporter.say(f"{host}: cannot set {setting}")
        for host, warnings in transcript.notes("warnings"):
            for warning in warnings:
                self.reporter.say(f"{host}: {warning}")
        return transcript


def _progress(transcript: Transcript, scratch: Path) -> tuple[str, float]:
    builds = [read_build_log(log) for log in scratch.glob("*/log")]
    if not builds:
        return transcript.task or "Starting Ansible", 0
    stage, files = max(builds, key=lambda build: build[1])
    return f"Building the kernel: {stage}, {files} files", files / (files + _HALF_WAY_FILES)
