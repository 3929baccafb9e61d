"""A stand-in for a .NET program: mock_program.py TRACE replays a bare trace to the first session that asks.

Like a runtime, it has a diagnostics socket in TMPDIR, and announces itself at the port in DOTNET_DiagnosticPorts.
Without such a port it prints a line once it can be reached. It exits when the whole trace has been read.
"""
import contextlib
import os
import socket
import struct
import sys
import threading
from pathlib import Path

MAGIC = b"DOTNET_IPC_V1\0"
COLLECT, RESUME = (2, 3), (4, 1)
ACCEPTED = MAGIC + struct.pack("<HBBHQ", 28, 0xFF, 0, 0, 77)
UNKNOWN_COMMAND = MAGIC + struct.pack("<HBBHI", 24, 0xFF, 0xFF, 0, 0x80131385)


def read_command(connection):
    head = connection.recv(20, socket.MSG_WAITALL)
    if not head:
        return None
    size = struct.unpack_from("<H", head, 14)[0] - len(head)
    if size:
        connection.recv(size, socket.MSG_WAITALL)
    return head[16], head[17]


def serve(listener, sessions, resumed):
    """Accepts one session, and refuses all else. tracemill asks to resume once its sessions have begun."""
    while True:
        connection = listener.accept()[0]
        with contextlib.suppress(ConnectionError):
            command = read_command(connection)
            if command == COLLECT and not sessions:
                connection.sendall(ACCEPTED)
                sessions.append(connection)
                continue
            connection.sendall(UNKNOWN_COMMAND)
            if command == RESUME:
                resumed.set()
        connection.close()


def announce(port):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(port)
        connection.sendall(b"ADVR_V1\0" + bytes(16) + struct.pack("<QH", os.getpid(), 0))
        read_command(connection)


def main(trace):
    start_time = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{os.environ['TMPDIR']}/dotnet-diagnostic-{os.getpid()}-{start_time}-socket")
    listener.listen()
    sessions, resumed = [], threading.Event()
    threading.Thread(target=serve, args=(listener, sessions, resumed), daemon=True).start()
    if port := os.environ.get("DOTNET_DiagnosticPorts"):
        threading.Thread(target=announce, args=(port,), daemon=True).start()
    else:
        print("ready", flush=True)
    resumed.wait()
    for session in sessions:
        with session, contextlib.suppress(ConnectionError):
            session.sendall(Path(trace).read_bytes())


if __name__ == "__main__":
    main(sys.argv[1])
