"""A real S3 server on loopback, with one empty bucket."""

import http.client
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from harness.child import REPLY_SECONDS
from harness.subject import REPO

STORE = "s3://team/indexes"
SERVICES = ["master", "volume", "filer", "s3"]
# With keys given, a client never looks for them at a cloud's metadata address.
KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-secret"}
OPTIONS = [
    "-ip=127.0.0.1",
    "-ip.bind=127.0.0.1",
    "-master.telemetry=false",
    "-master.peers=none",
    "-master.volumeSizeLimitMB=64",
    "-volume.max=32",
    "-volume.minFreeSpace=0",
    "-s3",
    "-s3.port.iceberg=0",
    "-dir=.",
]
SIGNS = ["Start Seaweed S3 API Server", "added volume server"]


@contextmanager
def running(folder: Path) -> Iterator[dict[str, str]]:
    """Yields the variables that lead a client to it."""
    folder.mkdir()
    program = subprocess.check_output([REPO / "scripts/peers", "seaweedfs"], text=True).strip()
    free = free_ports(2 * len(SERVICES))
    ports, grpc = (dict(zip(SERVICES, free[first::2], strict=True)) for first in (0, 1))
    command = [program, "-logtostderr", "server", *OPTIONS]
    command += [f"-{service}.port={port}" for service, port in ports.items()]
    command += [f"-{service}.port.grpc={port}" for service, port in grpc.items()]
    command += [f"-{service}.localSocket={folder}/{service}.sock" for service in ["filer", "s3"]]
    log, env = folder / "log", KEYS | {"HOME": str(folder)}
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, env=env, stderr=out) as weed:
        try:
            await_start(weed, log)
            # The filer takes requests with no signature, and a bucket is a folder of it.
            with closing(http.client.HTTPConnection("127.0.0.1", ports["filer"])) as filer:
                filer.request("POST", "/buckets/team/")
                filer.getresponse().read()
            yield KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3']}"}
        finally:
            weed.kill()
            # No option moves these.
            for service, port in grpc.items():
                Path(f"/tmp/seaweedfs-{service}-grpc-{port}.sock").unlink(missing_ok=True)


def await_start(weed: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + REPLY_SECONDS
    while not all(sign in log.read_text() for sign in SIGNS):
        if weed.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")
        time.sleep(0.1)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [it.getsockname()[1] for it in sockets]
