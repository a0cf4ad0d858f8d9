"""Start no further task once the labctl that began the play has been killed.

Nobody renews its lease then, so the hosts may soon be somebody else's.
"""

from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "end_with_labctl"

    def v2_playbook_on_play_start(self, play):
        # It has none when a person runs the playbook.
        self._owner = play.get_variable_manager().extra_vars.get("kernel_package_owner")

    def v2_playbook_on_task_start(self, task, is_conditional):
        if self._owner and not Path(f"/proc/{self._owner}/cwd").exists():
            raise SystemExit(1)

    def v2_playbook_on_handler_task_start(self, task):
        self.v2_playbook_on_task_start(task, is_conditional=False)
