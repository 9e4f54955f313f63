"""Debian's Firefox, driven by WebDriver BiDi, which it speaks without a driver."""

import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect


class Tab:
    """The two methods of playwright's page that the tests of every browser use."""

    def __init__(self, socket):
        self._socket, self._calls = socket, 0
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._calls += 1
        self._socket.send(json.dumps({"id": self._calls, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120))).get("id") != self._calls:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument):
        expression = f"JSON.stringify(({function})({json.dumps(argument)}))"
        outcome = self._call(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=False
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])


@contextmanager
def firefox_tab(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    options = ["--headless", "--offline", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
