"""Appends each task's result to the JSON Lines file that RECORD names."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"
    CALLBACK_NEEDS_ENABLED = False

    def _record(self, result, failed):
        fields = json.loads(self._dump_results(result._result))
        with open(os.environ["RECORD"], "a") as file:
            print(json.dumps([result.task_name, fields | {"failed": failed}]), file=file)

    def v2_runner_on_ok(self, result):
        self._record(result, failed=False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record(result, failed=True)
