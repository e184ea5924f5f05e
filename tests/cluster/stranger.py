"""What a manager must cope with, to run on a host of the lab: stranger.py ACT [ARGUMENT...]"""

import contextlib
import random
import resource
import select
import socket
import sys
import threading
from collections.abc import Callable

PORT = 8676
HANDSHAKE_FRAMES = 8
HELLO, HANDSHAKE, CALLER, STOP, CONNECT, START, RESUME = 128, 130, 132, 136, 138, 140, 151


def frame(kind, body=b"", size=None):
    return (len(body) if size is None else size).to_bytes(3, "little") + bytes([kind]) + body


def text(value):
    value = value.encode() if isinstance(value, str) else value
    assert len(value) < 64
    return bytes([2 * len(value)]) + value


def read_frame(stream):
    header = stream.recv(4, socket.MSG_WAITALL)
    size = int.from_bytes(header[:3], "little")
    return header + (stream.recv(size, socket.MSG_WAITALL) if size else b"")


def call(host):
    return socket.create_connection((host, PORT), timeout=30)


def drain(stream):
    heard = b""
    with contextlib.suppress(ConnectionError):
        while more := stream.recv(4096):
            heard += more
    return heard


def say_and_listen(stream, said):
    with stream:
        with contextlib.suppress(OSError):
            stream.sendall(said)
            stream.shutdown(socket.SHUT_WR)
        return drain(stream)


def hold():
    print("ready", flush=True)
    sys.stdin.read()


def garbage(host, release):
    chance = random.Random(3)
    hello = frame(HELLO, text(release) + text("password"))
    for _ in range(100):
        noise = chance.randbytes(chance.randrange(1, 200))
        for said in (noise, frame(HELLO, noise), hello + noise, hello + frame(HANDSHAKE, noise[:48])):
            say_and_listen(call(host), said)
    for kind in (HELLO, START):
        for size in (20_000, 4 << 20, (1 << 24) - 1):
            assert say_and_listen(call(host), frame(kind, bytes(size))) == b""


def idle(host, count):
    """Half of them say nothing, and half stop within the largest message that may come."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    streams = [call(host) for _ in range(int(count))]
    for stream in streams[::2]:
        with contextlib.suppress(ConnectionError):
            stream.sendall(frame(HELLO, bytes(16000), size=16384))
    hold()


def silent(host):
    drain(call(host))


def pass_on(caller: socket.socket, host: str, said: bytearray) -> None:
    """Until either side has gone. Records the caller's part."""
    with caller, call(host) as manager, contextlib.suppress(ConnectionError):
        while True:
            for source in select.select([caller, manager], [], [])[0]:
                if not (more := source.recv(65536)):
                    return
                if source is caller:
                    said += more
                (manager if source is caller else caller).sendall(more)


def kinds_in(heard: bytes) -> list[int]:
    return [heard[3], *kinds_in(heard[4 + int.from_bytes(heard[:3], "little") :])] if heard else []


def record_and_replay(host):
    """Passes one conversation on to the host, and then says the caller's part again."""
    with socket.create_server(("", PORT)) as server:
        print("ready", flush=True)
        caller, _ = server.accept()
    said = bytearray()
    pass_on(caller, host, said)
    for _ in range(20):
        assert len(kinds_in(say_and_listen(call(host), said))) <= 2, "the manager went on after the caller's proof"


def replay_resumption(host: str) -> None:
    """Passes calls on to the host. When told to, says the caller's part of the first resumption again."""
    recordings: list[bytearray] = []

    def serve(server: socket.socket) -> None:
        while True:
            caller, _ = server.accept()
            recordings.append(bytearray())
            threading.Thread(target=pass_on, args=(caller, host, recordings[-1]), daemon=True).start()

    threading.Thread(target=serve, args=(socket.create_server(("", PORT)),), daemon=True).start()
    print("ready", flush=True)
    sys.stdin.readline()
    said = next(bytes(said) for said in recordings if said[3:4] == bytes([RESUME]))
    with call(host) as manager:
        manager.sendall(said)
        heard = kinds_in(drain(manager))
    print("refused" if heard == [HANDSHAKE, HANDSHAKE] else heard, flush=True)
    sys.stdin.read()


def tamper(host: str) -> None:
    """Passes calls on to the host, and spoils one record of each: in every way, in both directions, twice."""
    ways: list[Callable[[bytes, bytes], bytes]] = [
        lambda first, second: first[:-1] + bytes([first[-1] ^ 1]) + second,
        lambda first, second: first + first + second,
        lambda first, second: second + first,
        lambda _, second: second,
        lambda first, second: frame(first[3], first[4:-1]) + second,
    ]
    plans = [(way, from_caller) for way in ways for from_caller in (True, False)] * 2

    def copy(source: socket.socket, sink: socket.socket, is_callers: bool, unspoilt: threading.Lock) -> None:
        with contextlib.suppress(OSError):
            for number, record in enumerate(iter(lambda: read_frame(source), b"")):
                is_due = number > HANDSHAKE_FRAMES and plans and plans[-1][1] == is_callers
                if is_due and select.select([source], [], [], 0.01)[0] and unspoilt.acquire(blocking=False):
                    sink.sendall(plans.pop()[0](record, read_frame(source)))
                else:
                    sink.sendall(record)
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("", PORT)) as server:
        print("ready", flush=True)
        while True:
            caller, manager, unspoilt = server.accept()[0], socket.create_connection((host, PORT)), threading.Lock()
            if not plans:
                print("all were tried", flush=True)
            for ends in ((caller, manager, True), (manager, caller, False)):
                threading.Thread(target=copy, args=(*ends, unspoilt), daemon=True).start()


def answer_with(first_words):
    with socket.create_server(("", PORT)) as server:
        print("ready", flush=True)
        for _ in range(100):
            caller, _ = server.accept()
            read_frame(caller)
            caller.sendall(first_words)
            drain(caller)


def old_manager():
    answer_with(frame(HELLO, text("0.0.7") + text("password")))


def ssh_server():
    answer_with(b"SSH-2.0-OpenSSH_9.2\r\n")


def mute_manager():
    answer_with(b"")


def squat():
    """Takes the local endpoint's name, and prints what it is told."""
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(f"\0tessera/smpd-{PORT}")
        server.listen(100)
        hold()
        server.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                print(drain(server.accept()[0]).hex(), end="")


def ask_locally(release, act, account="", host=""):
    """Says to the local smpd what mpiexec never would, and prints the answers."""
    stream = socket.socket(socket.AF_UNIX)
    stream.connect(f"\0tessera/smpd-{PORT}")
    said = frame(HELLO, text(release))
    if host:
        said += frame(CONNECT, b"\2" + text(socket.gethostbyname(host)) + b"\x14\x14")
    if act == "introduce":
        said += frame(CALLER, text(account))
    said += frame(STOP) if act == "stop" else frame(START, text(b"") + b"\2" + text(account))
    stream.sendall(said)
    while (answer := read_frame(stream)) and answer[3] != 129:
        pass
    print(answer[4:].decode(errors="replace"))


globals()[sys.argv[1]](*sys.argv[2:])
