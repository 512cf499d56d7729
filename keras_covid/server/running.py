"""Opens both ports, and serves until a signal comes."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable
from pathlib import Path

from aiohttp import web

from keras_covid.errors import UserError
from keras_covid.server.grpc_routes import grpc_server
from keras_covid.server.rest_routes import rest_application
from keras_covid.server.service import Service
from keras_covid.server.watcher import Watcher

log = logging.getLogger(__name__)

GRACE_SECONDS = 25  # within the 30 that Kubernetes allows


async def serve(
    base: Path, name: str, host: str, ports: tuple[int, int], announce: Callable[[str], None]
) -> None:
    """`announce` gets the gRPC and the REST address, once both answer. Port 0 is any free one."""
    service = Service(name, Watcher(base))
    authority = f"[{host}]" if ":" in host else host
    server = grpc_server(service)
    try:
        port = server.add_insecure_port(f"{authority}:{ports[0]}")
    except RuntimeError:
        raise UserError(f"cannot listen on {authority}:{ports[0]}; is the port in use?") from None
    runner = web.AppRunner(
        rest_application(service), access_log=None, shutdown_timeout=GRACE_SECONDS
    )
    await runner.setup()
    await web.TCPSite(runner, host, ports[1]).start()
    server.start()

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    announce(f"grpc://{authority}:{port}/{name}")
    announce(f"http://{authority}:{runner.addresses[0][1]}/v1/models/{name}")
    watching = threading.Thread(target=service.watcher.watch, args=(stopping,))
    watching.start()
    await asyncio.to_thread(stopping.wait)

    log.info("Stopping once the open requests are answered")
    drained = server.stop(GRACE_SECONDS)
    await runner.cleanup()
    drained.wait()
    watching.join()
