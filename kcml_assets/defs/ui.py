"""Starting Dagster's web server and daemon on a study."""

import os
import signal
import socket
import subprocess
import sys

from kcml_assets.definitions import build_definitions
from kcml_assets.defs.instance import dagster_home, open_instance
from kcml_assets.defs.runs import sync_partitions
from kcml_assets.errors import InputError
from kcml_assets.study import Study
from kcml_assets.warehouse.publish import check_format

HOST = "127.0.0.1"


def serve(study: Study, port: int) -> int:
    """Run until interrupted. On loopback only: the UI has no login, and can start runs."""
    check_format(study)
    build_definitions(study)  # So that a fault is a message here, and not a stack in the UI.
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} cannot be used ({error}). Choose another with --port.") from None
    with open_instance(study) as instance:
        sync_partitions(instance, study.snapshots())
    home = dagster_home(study)
    environment = os.environ | {"DAGSTER_HOME": str(home), "KCML_STUDY": str(study.folder)}
    command = [
        sys.executable,
        "-W",
        "ignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "--host",
        HOST,
        "--port",
        str(port),
        "--log-level",
        "warning",
    ]
    command += ["--module-name", "kcml_assets.definitions", "--attribute", "defs"]
    print(f"Starting the Dagster UI at http://{HOST}:{port}. Stop it with Ctrl-C.", flush=True)
    # A shell's background jobs inherit an ignored SIGINT; with a handler set here, the child's is at its default.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    server = subprocess.Popen(command, env=environment, cwd=home)
    try:
        return server.wait()
    except KeyboardInterrupt:
        server.send_signal(signal.SIGINT)
        server.wait()
        return 0
