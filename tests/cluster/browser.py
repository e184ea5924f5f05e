"""Headless Chromium on a host of the lab, driven over the DevTools pipe with real keys and clicks."""

from __future__ import annotations

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from lab import PATIENCE, Host

_FLAGS = """--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --no-proxy-server
    --disable-background-networking --disable-component-update --remote-debugging-pipe
    --disable-features=IsolateSandboxedIframes,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI""".split()
_KEYS = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    """It has only the host's network."""

    def __init__(self, host: Host) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="tessera-browser-"))
        self.events: list[dict[str, Any]] = []
        self._unread = b""
        self._calls = 0
        pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        words = [*host.enter("--net"), *pipes, "chromium", *_FLAGS, f"--user-data-dir={self.folder}/profile"]
        self._process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> Browser:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=PATIENCE)  # it ends when its pipe does
        shutil.rmtree(self.folder, ignore_errors=True)

    def call(self, method: str, session: str | None = None, **params: object) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **({"sessionId": session} if session else {})}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while True:
            while b"\0" not in self._unread:
                assert select.select([self._process.stdout], [], [], PATIENCE)[0], f"Chromium did not answer {method}"
                more = os.read(self._process.stdout.fileno(), 1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            answer = json.loads(text)
            if answer.get("id") == self._calls:
                return answer.get("result", answer)
            self.events.append(answer)

    def open(self, address: str, as_stranger: bool = False) -> Page:
        """A stranger's page has a profile of its own."""
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.folder / "downloads"))
        context = self.call("Target.createBrowserContext") if as_stranger else {}
        target = self.call("Target.createTarget", url="about:blank", **context)["targetId"]
        page = Page(self, target, self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"])
        page.go(address)
        return page


class Page:
    def __init__(self, browser: Browser, target: str, session: str) -> None:
        self._browser, self._target, self._session = browser, target, session
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def call(self, method: str, **params: object) -> dict[str, Any]:
        return self._browser.call(method, self._session, **params)

    def close(self) -> None:
        self._browser.call("Target.closeTarget", targetId=self._target)

    def events(self, method: str) -> list[dict[str, Any]]:
        own = (event for event in self._browser.events if event.get("sessionId") == self._session)
        return [event["params"] for event in own if event["method"] == method]

    def forget(self, method: str) -> None:
        self._browser.events = [event for event in self._browser.events if event.get("method") != method]

    def go(self, address: str) -> None:
        self.call("Page.navigate", url=address)

    def reload(self) -> None:
        self.evaluate("window.isOld = true")
        self.call("Page.reload")
        self.until("!window.isOld")

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def evaluate(self, script: str, **options: object) -> Any:
        """None if it throws, as while a page loads."""
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True, **options)
        return None if "exceptionDetails" in answer else answer.get("result", {}).get("value")

    def until(self, script: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (value := self.evaluate(script)):
            assert time.monotonic() < deadline, f"waited in vain for {script} in:\n{self.text('body')[:4000]}"
            time.sleep(0.05)
        return value

    def text(self, selector: str) -> str:
        return self.evaluate(f"{_visible(selector)}.innerText") or ""

    def await_text(self, selector: str, part: str) -> str:
        return self.until(f"(text => text.includes({json.dumps(part)}) && text)({_visible(selector)}.innerText)")

    def click(self, selector: str) -> None:
        """With the mouse, once the element is there and is not busy."""
        aim = """(element => {
            if (element.matches("[aria-disabled]")) return null;
            element.scrollIntoView({block: "center"});
            const {x, y, width, height} = element.getBoundingClientRect();
            return {x: x + width / 2, y: y + height / 2};
        })"""
        # The page may move between the aim and the click, which is then dropped and tried again.
        watch = f"""window.wasHit = false;
            addEventListener("click", event => {{
                window.wasHit = Boolean(event.target.closest({json.dumps(selector)}));
                if (!wasHit) event.stopPropagation(), event.preventDefault();
            }}, {{capture: true, once: true}})"""
        deadline = time.monotonic() + PATIENCE
        while True:
            point = self.until(f"{aim}({_visible(selector)})")
            self.evaluate(watch)
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
            if self.evaluate("wasHit"):
                return
            assert time.monotonic() < deadline, f"something covers {selector}"

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"Enter": "\r", " ": " "}.get(key, "")
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=_KEYS[key], text=text)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=_KEYS[key])

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def fill(self, selector: str, text: str) -> None:
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.type(text)

    def tab_to(self, selector: str) -> None:
        self.until(f"Boolean({_visible(selector)})")
        for _ in range(50):
            self.press("Tab")
            if self.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        raise AssertionError(f"the Tab key does not reach {selector}")

    def in_frame(self, script: str) -> Any:
        """Looks into the page's only frame, as no script of either could."""
        for child in self.call("Page.getFrameTree")["frameTree"].get("childFrames", []):
            world = self.call("Page.createIsolatedWorld", frameId=child["frame"]["id"])
            if "executionContextId" in world:
                return self.evaluate(script, contextId=world["executionContextId"])
        return None

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def _visible(selector: str) -> str:
    return f"[...document.querySelectorAll({json.dumps(selector)})].find(element => element.checkVisibility())"
