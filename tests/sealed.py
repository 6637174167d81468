"""Run a command in a network namespace of its own, where the kernel counts every attempt to send.

That sees native code and child processes too, which Python's audit hooks do not.
"""

import fcntl
import re
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

UNSHARE = ["unshare", "--map-root-user", "--net"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def is_available():
    return shutil.which("unshare") and subprocess.run([*UNSHARE, "true"]).returncode == 0


def packets_sent_by(*command):
    """The namespace has a loopback interface, and no way out."""
    done = subprocess.run([*UNSHARE, sys.executable, __file__, *command], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return int(done.stdout.split()[-1])


def _packets():
    """Those that were sent, and those for which there was no route."""
    names, values = map(str.split, Path("/proc/net/snmp").read_text().splitlines()[:2])
    counters = dict(zip(names, values, strict=True))
    if (version_6 := Path("/proc/net/snmp6")).exists():
        counters |= dict(map(str.split, version_6.read_text().splitlines()))
    return sum(int(n) for name, n in counters.items() if re.search("Out(Requests|NoRoutes)", name))


if __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    before = _packets()
    subprocess.run(sys.argv[1:], check=True)
    print(_packets() - before)
