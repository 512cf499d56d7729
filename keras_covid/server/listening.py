"""Runs the DICOM node with its health and metrics, until a signal comes."""

import asyncio
import logging
import signal
from collections.abc import Callable

from aiohttp import web

from keras_covid.errors import UserError
from keras_covid.pacs.node import Node
from keras_covid.server.monitoring import add_monitoring

log = logging.getLogger(__name__)

HTTP_PORT = 8502


async def listen(node: Node, announce: Callable[[str], None]) -> None:
    """`announce` gets the DICOM and the HTTP address, once both answer."""
    config, application, stopping = node.config, web.Application(), asyncio.Event()
    add_monitoring(application, node.health, node.metrics)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    # A second node on one machine should not fail for a port that nobody asked for.
    for port in (HTTP_PORT, 0) if config.http_port is None else (config.http_port,):
        try:
            await web.TCPSite(runner, config.host, port).start()
            break
        except OSError:
            continue
    else:
        raise UserError(f"cannot listen on {config.host}:{port}; is the port in use?")
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    authority = f"[{config.host}]" if ":" in config.host else config.host
    with node.running() as port:
        announce(f"{config.ae_title}@{authority}:{port}")
        announce(f"http://{authority}:{runner.addresses[0][1]}/healthz")
        await stopping.wait()
        log.info("Stopping; what is in the spool is taken up at the next start")
    await runner.cleanup()
