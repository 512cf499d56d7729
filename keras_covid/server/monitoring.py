"""Health and Prometheus endpoints."""

from collections.abc import Callable
from typing import Any

import prometheus_client as prometheus
from aiohttp import web


def add_monitoring(
    application: web.Application,
    health: Callable[[], dict[str, Any]],
    registry: prometheus.CollectorRegistry,
) -> None:
    async def healthz(request: web.Request) -> web.Response:
        return web.json_response(health())

    async def metrics(request: web.Request) -> web.Response:
        headers = {"Content-Type": prometheus.CONTENT_TYPE_LATEST}
        return web.Response(body=prometheus.generate_latest(registry), headers=headers)

    application.router.add_get("/healthz", healthz)
    for path in ("/metrics", "/monitoring/prometheus/metrics"):
        application.router.add_get(path, metrics)
