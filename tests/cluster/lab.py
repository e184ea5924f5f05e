"""A lab of hosts on one machine, each with its own network, name, processes, /etc and settings. It needs root.

The hosts hang on a bridge in a namespace of its own, and the accounts exist only in their /etc, so nothing on this
machine changes and no packet leaves it. Whatever runs on a host dies with the lab, and the lab with this process.

    with Lab(prefix) as lab:
        alpha, beta = lab.add_cluster("alpha", "beta")
        alpha.run("mpiexec", "-n", 2, "hostname")
"""

from __future__ import annotations

import ipaddress
import itertools
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# As every host sees them. The shared folder holds the homes too.
PREFIX = "/srv/tessera"
SHARED = "/srv/shared"
LOCAL = "/srv/local"
SETTINGS = f"{PREFIX}/etc/mpich.yaml"
LOG = "/var/log/tessera-smpd.log"
PORT = 8676

PHRASE = "the lab's own password"
PASSWORDS = {"alice": "wonder land", "bob": "can we fix it"}
# Only what is broken takes this long.
PATIENCE = 60

Result = subprocess.CompletedProcess  # of text

_ACCOUNTS = f"""
mount -t tmpfs none "$1/scratch" && mkdir "$1/scratch/etc" "$1/scratch/work"
mount -t overlay none -o "lowerdir=/etc,upperdir=$1/scratch/etc,workdir=$1/scratch/work" /etc
sed -i -E '/^(alice|bob|physics):/d' /etc/passwd /etc/shadow /etc/group /etc/gshadow
groupadd -g 61000 physics
useradd -l -M -u 61001 -G physics -d {SHARED}/alice alice
useradd -l -M -u 61002 -d {SHARED}/bob bob
printf '%s\\n' "alice:{PASSWORDS["alice"]}" "bob:{PASSWORDS["bob"]}" | chpasswd -c SHA512
printf '%s: files\\n' passwd group shadow hosts >"$1/scratch/nsswitch" && rm -f /etc/nsswitch.conf
cp "$1/scratch/nsswitch" /etc/nsswitch.conf
rm -rf /etc/tessera /etc/pam.d/tessera /etc/systemd/system/tessera-smpd.service
cp -a "$1/scratch/etc" "$1/etc"
"""

_HOST = """
own="$1/scratch"
hostname "$3"
mount -t tmpfs -o mode=755 none "$own"
mkdir -p "$own/work" "$own/srv/tessera" "$own/srv/shared" "$own/settings" && mkdir -m 1777 "$own/srv/local"
cp -a "$1/etc" "$own/etc"
cp "$2"/etc/*.* "$own/settings"
mount -t overlay none -o "lowerdir=/etc,upperdir=$own/etc,workdir=$own/work" /etc
rm -f /etc/hosts && echo "127.0.0.1 localhost" >/etc/hosts
mount --bind "$2" "$own/srv/tessera"
mount --bind "$own/settings" "$own/srv/tessera/etc"
mount --bind "$1/shared" "$own/srv/shared"
mount --rbind "$own/srv" /srv
for folder in /run /var/log /dev/shm /tmp; do mount -t tmpfs none $folder; done
mount -t tmpfs -o mode=755 none /var/lib
"""


def obstacle() -> str | None:
    """Why there can be no lab here."""
    if os.geteuid() != 0:
        return "making hosts out of namespaces needs root"
    for tool in ("ip", "nsenter", "setpriv", "unshare", "useradd"):
        if not shutil.which(tool):
            return f"making hosts out of namespaces needs {tool}"
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode != 0:
        return "this container lets root make no namespaces"
    return None


def eventually(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.02)


def child_of(pid: int) -> int:
    def children() -> list[str]:
        return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()

    eventually(children, "a command had started")
    return int(children()[0])


class Background:
    """A command that runs on a host while the test goes on."""

    def __init__(self, words: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True)
        self._unread = b""

    @property
    def pid(self) -> int:
        return child_of(self.process.pid)

    def read_line(self) -> str:
        assert self.process.stdout
        while b"\n" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no line came"
            more = os.read(self.process.stdout.fileno(), 65536)
            assert more, f"the output ended: {self.finish()}"
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def write_line(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")

    def echo_numbers_until(self, is_enough: Callable[[], bool]) -> None:
        """Checks that the command copies its input, with more under way than any window holds."""
        assert self.process.stdin and self.process.stdout
        source, sink = self.process.stdout.fileno(), self.process.stdin.fileno()
        os.set_blocking(sink, False)
        unsent = awaited = b""
        blocks = 0
        while (goes_on := not is_enough()) or unsent or awaited:
            if goes_on and not unsent:
                unsent = b"".join(b"%d %d\n" % (blocks, number) for number in range(20000))
                blocks += 1
            readable, writable, _ = select.select([source], [sink] if unsent else [], [], PATIENCE)
            assert readable or writable, "the echo stopped"
            if writable:
                count = os.write(sink, unsent)
                awaited, unsent = awaited + unsent[:count], unsent[count:]
            if readable:
                more = os.read(source, 1 << 20)
                assert more, f"the output ended: {self.finish().stderr}"
                assert awaited.startswith(more), f"the echo differs, before block {blocks}"
                awaited = awaited[len(more) :]
        os.set_blocking(sink, True)
        assert blocks

    def finish(self) -> Result[str]:
        out, err = self.process.communicate(timeout=PATIENCE)
        return Result([], self.process.returncode, (self._unread + out).decode(), err.decode())


class Namespaces:
    """Held by a shell that has run `script`, and that is process 1 in them until its stdin ends."""

    def __init__(self, script: str, *arguments: object) -> None:
        unshare = "unshare --net --uts --mount --pid --mount-proc --kill-child bash -ec".split()
        self._holder = Background([*unshare, f"{script}\necho ready; read -r _", "init", *map(str, arguments)])
        self._holder.read_line()
        self.init = self._holder.pid

    def enter(self, *kinds: str) -> list[str]:
        # Entering a mount namespace leaves a chroot, unless --root goes back into it.
        root = ["--root"] if "--mount" in kinds else []
        return ["nsenter", "--target", str(self.init), *kinds, *root]

    def ip(self, *commands: str) -> None:
        subprocess.run([*self.enter("--net"), "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def close(self) -> None:
        self._holder.finish()


class Host(Namespaces):
    def __init__(self, lab: Lab, name: str, number: int) -> None:
        super().__init__(_HOST, lab.folder, lab.prefix, name)
        self.name = name
        self.address = str(ipaddress.ip_address("10.77.0.0") + number)
        self.address6 = f"fd77::{number:x}"
        self.settings: dict[str, object] = {}
        self._lab = lab
        self._port = f"port{number}"
        self._started: list[Background] = []
        lab.switch.ip(
            f"link add {self._port} type veth peer name eth0 netns {self.init}",
            f"link set {self._port} master bridge up",
        )
        self.ip("link set lo up", "link set eth0 up", f"address add {self.address}/16 dev eth0")

    def path(self, path: str) -> Path:
        """How this process gets at a file of the host's."""
        return Path(f"/proc/{self.init}/root{path}")

    def configure(self, **settings: object) -> None:
        """Adds to its mpich.yaml. smpd__port stands for smpd.port."""
        self.settings.update({name.replace("__", "."): value for name, value in settings.items()})
        self.path(SETTINGS).write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in self.settings.items()))

    def _command(self, words: tuple[object, ...], user: str, cwd: str, env: dict[str, str] | None) -> list[str]:
        variables = {
            "PATH": f"{PREFIX}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": "/root" if user == "root" else f"{SHARED}/{user}",
            "LD_LIBRARY_PATH": f"{PREFIX}/lib",
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
            **(env or {}),
        }
        become = ["setpriv", "--reuid", user, "--regid", user, "--init-groups"]
        setting = ["env", "-i", "-C", cwd, *(f"{name}={value}" for name, value in variables.items())]
        return [*self.enter("--net", "--uts", "--mount", "--pid"), *become, *setting, *map(str, words)]

    def run(
        self, *words: object, user: str = "alice", cwd: str = SHARED, env: dict[str, str] | None = None, **options: Any
    ) -> Result[str]:
        options = {"input": "", "timeout": PATIENCE, "start_new_session": True, **options}
        return subprocess.run(self._command(words, user, cwd, env), capture_output=True, text=True, **options)

    def admin(self, *words: object, **options: Any) -> str:
        """The output of what root runs, which must succeed."""
        result = self.run(*words, user="root", **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start(self, *words: object, user: str = "alice", cwd: str = SHARED) -> Background:
        self._started.append(Background(self._command(words, user, cwd, None)))
        return self._started[-1]

    def install_smpd(self, phrase: str = PHRASE) -> None:
        self.admin("smpd", "-install", input=phrase + "\n")

    def processes(self) -> dict[int, str]:
        """The names of all that lives on the host, by this machine's numbers."""
        own = os.readlink(f"/proc/{self.init}/ns/pid")
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(entry / "ns/pid") == own and int(entry.name) != self.init:
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
        return found

    def pid_of(self, name: str) -> int:
        (pid,) = (pid for pid, found in self.processes().items() if found == name)
        return pid

    def await_idle(self) -> None:
        eventually(lambda: set(self.processes().values()) <= {"smpd"}, f"only smpd was left on {self.name}")

    def log(self) -> str:
        return self.path(LOG).read_text()

    def cut(self) -> None:
        """From now on its packets vanish, and it is not told."""
        self._lab.switch.ip(f"link set {self._port} nomaster")

    def reconnect(self) -> None:
        self._lab.switch.ip(f"link set {self._port} master bridge")

    def delay(self, milliseconds: int) -> None:
        """Of its packets, in each direction. It takes vde_switch and wirefilter, since not every kernel has netem."""
        near, far, bridge = (f"{self._port}{part}" for part in "abc")
        self._lab.switch.ip(
            *(f"tuntap add {tap} mode tap" for tap in (near, far)),
            f"link add {bridge} up type bridge",
            f"link set {near} master {bridge} up",
            f"link set {self._port} master {bridge}",
            f"link set {far} master bridge up",
        )
        script = f"""vde_switch --daemon --hub --tap {near} --sock "$0"
            setsid -f sh -c 'sleep infinity | wirefilter -v "$0:tap://{far}" -d {milliseconds}' "$0" """
        hub = str(self._lab.folder / "scratch" / self._port)
        inside, nothing = self._lab.switch.enter("--net", "--mount", "--pid"), subprocess.DEVNULL
        subprocess.run([*inside, "sh", "-ec", script, hub], stdin=nothing, stdout=nothing, stderr=nothing, check=True)

    def firewall(self, rule: str) -> None:
        """A rule of nftables for what comes in, such as "tcp dport 8676 drop"."""
        chain = "table inet wall { chain in { type filter hook input priority 0; " + rule + "; }; }"
        self.admin("nft", "-f", "-", input=chain + "\n")

    def close(self) -> None:
        # Process 1 cannot end while a command's parent is stopped, and so does not reap it.
        for command in self._started:
            command.process.send_signal(signal.SIGCONT)
        super().close()
        for command in self._started:
            command.process.__exit__(None, None, None)


class Lab:
    """`prefix` is a build folder or an installation. alice, who is in the group physics, and bob have accounts."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        self.folder = Path(tempfile.mkdtemp(prefix="tessera-lab-"))
        self.shared = self.folder / "shared"
        self.hosts: list[Host] = []
        (self.folder / "scratch").mkdir()
        self.shared.mkdir()
        self.shared.chmod(0o1777)
        for number, user in enumerate(PASSWORDS, 61001):
            (self.shared / user).mkdir(0o700)
            os.chown(self.shared / user, number, number)
        self.switch = Namespaces(_ACCOUNTS, self.folder)
        self.switch.ip("link add bridge type bridge", "link set bridge up")

    def __enter__(self) -> Lab:
        return self

    def __exit__(self, *_: object) -> None:
        for host in self.hosts:
            host.close()
        self.switch.close()
        shutil.rmtree(self.folder)

    def add_hosts(self, *names: str) -> list[Host]:
        """Machines that know each other's names, and run nothing yet."""
        for name in names:
            self.hosts.append(Host(self, name, len(self.hosts) + 1))
        self.set_names({host.name: [host.address] for host in self.hosts})
        return self.hosts[-len(names) :]

    def add_accounts(self, *names: str) -> None:
        """On the hosts that exist, each with a home and no password."""
        for number, name in enumerate(names, 62001):
            (self.shared / name).mkdir(0o700)
            os.chown(self.shared / name, number, number)
            entries = {
                "passwd": f"x:{number}:{number}::{SHARED}/{name}:/bin/sh",
                "group": f"x:{number}:",
                "shadow": "*:19000:0:99999:7:::",
            }
            for host, (table, entry) in itertools.product(self.hosts, entries.items()):
                with host.path(f"/etc/{table}").open("a") as file:
                    file.write(f"{name}:{entry}\n")

    def add_cluster(self, *names: str, slots: int = 2, **settings: object) -> list[Host]:
        """Hosts that run smpd and list each other."""
        hosts = self.add_hosts(*names)
        for host in hosts:
            host.configure(nodes=[f"{name}:{slots}" for name in names], **settings)
            host.install_smpd()
        return hosts

    def set_names(self, addresses: dict[str, list[str]]) -> None:
        lines = [f"{address} {name}\n" for name, several in addresses.items() for address in several]
        for host in self.hosts:
            host.path("/etc/hosts").write_text("127.0.0.1 localhost\n" + "".join(lines))
