"""Write each task and result as a line of JSON, to the file that $LABCTL_EVENTS names."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase

WANTED = ("msg", "stdout", "stderr", "unreachable")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "events_for_labctl"

    def v2_playbook_on_task_start(self, task, is_conditional):
        write({"kind": "task", "name": task.get_name().split(" : ", 1)[-1]})

    def v2_runner_on_ok(self, result):
        write_result("ok", result)

    def v2_runner_item_on_ok(self, result):
        write_result("ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        write_result("failed", result)

    def v2_runner_item_on_failed(self, result):
        write_result("failed", result)

    def v2_runner_on_unreachable(self, result):
        write_result("failed", result)


def write_result(kind, result):
    # What a task that succeeded has printed may be a secret, and labctl has no use for it.
    keys = WANTED if kind == "failed" else ("msg",)
    told = {key: result._result[key] for key in keys if key in result._result}
    write({"kind": kind, "host": result._host.get_name(), **told})


def write(event):
    # There is none when a person runs the playbook.
    if name := os.environ.get("LABCTL_EVENTS"):
        with Path(name).open("a") as file:
            print(json.dumps(event, default=str), file=file)
