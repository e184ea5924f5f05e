"""What a manager must cope with, to run on a host of the lab: stranger.py ACT [ARGUMENT...]"""

import contextlib
import random
import resource
import socket
import sys

PORT = 8676
HELLO, HANDSHAKE, CALLER, STOP, CONNECT, START = 128, 130, 132, 136, 138, 140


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


def record_and_replay(host):
    """Passes one conversation on to the host, and then says the caller's part again."""
    with socket.create_server(("", PORT)) as server:
        print("ready", flush=True)
        caller, _ = server.accept()
    said, heard = b"", []
    with caller, call(host) as manager:
        for _ in range(5):
            message = read_frame(caller)
            manager.sendall(message)
            said += message
            heard.append(read_frame(manager))
            caller.sendall(heard[-1])
    for _ in range(20):
        answer = say_and_listen(call(host), said)
        assert len(answer) <= len(heard[0] + heard[1]), "the manager went on after the caller's proof"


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
