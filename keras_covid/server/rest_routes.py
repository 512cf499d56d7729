"""TF Serving's REST routes, and the application that joins them with ours."""

import asyncio
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aiohttp import web
from google.protobuf.json_format import MessageToDict
from grpc import StatusCode
from tensorflow_serving.apis import model_pb2

from keras_covid.runtimes.signatures import Arrays
from keras_covid.server.monitoring import add_monitoring
from keras_covid.server.rest_json import read_inputs, write_outputs
from keras_covid.server.scan_routes import add_scan_routes
from keras_covid.server.service import MAX_CALLS, Service
from keras_covid.server.status import HTTP_STATUS, StatusError, invalid
from keras_covid.server.watcher import Loaded

MAX_BODY_BYTES = 32 * 2**20
SECONDS = 30
ROUTE = re.compile(
    r"(?P<method>GET|POST) /v1/models/(?P<name>[^/:]+)"
    r"(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>\w+))?(?P<action>|/metadata|:\w+)"
)
_parsing = threading.Lock()  # parsed JSON takes up to 25 times the size of its text


def rest_application(service: Service) -> web.Application:
    pool = ThreadPoolExecutor(MAX_CALLS)

    async def model(request: web.Request) -> web.Response:
        try:
            with service.request("rest"):
                work = (service, f"{request.method} {request.path}", await _body(request))
                reply = await asyncio.get_running_loop().run_in_executor(pool, _answer, *work)
            return web.json_response(reply)
        except StatusError as error:
            return web.json_response({"error": str(error)}, status=HTTP_STATUS.get(error.code, 500))

    def health() -> dict[str, Any]:
        version, served = service.watcher.loaded
        return {"status": "ok", "version": version, "runtime": served.runtime}

    application = web.Application(client_max_size=MAX_BODY_BYTES)
    add_scan_routes(application, service)
    application.router.add_route("*", "/v1/{rest:.*}", model)
    add_monitoring(application, health, service.metrics)
    return application


async def _body(request: web.Request) -> bytes:
    too_large = StatusError(StatusCode.RESOURCE_EXHAUSTED, f"past {MAX_BODY_BYTES >> 20} MiB")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        return await asyncio.wait_for(request.read(), SECONDS)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except TimeoutError:
        raise StatusError(StatusCode.DEADLINE_EXCEEDED, "the body did not arrive") from None


def _answer(service: Service, line: str, content: bytes) -> dict[str, Any]:
    if not (found := ROUTE.fullmatch(line)):
        raise invalid(f"malformed request: {line}")
    spec = model_pb2.ModelSpec(name=found["name"], version_label=found["label"])
    if found["version"]:
        spec.version.value = int(found["version"])
    match found["method"], found["action"]:
        case "GET", "":
            return _plain(service.status(spec))
        case "GET", "/metadata":
            reply = _plain(service.metadata(spec))
            del reply["metadata"]["signature_def"]["@type"]
            return reply
        case "POST", ":predict":
            return _predict(service, spec, content)
    raise invalid(f"malformed request, or one that this model has no signature for: {line}")


def _plain(message: Any) -> dict[str, Any]:
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def _predict(service: Service, spec: model_pb2.ModelSpec, content: bytes) -> dict[str, Any]:
    loaded = service.find(spec)
    with _parsing:
        name, by_row, inputs = _parse(service, loaded, content)
    return write_outputs(service.predict(loaded, name, inputs, SECONDS), by_row)


def _parse(service: Service, loaded: Loaded, content: bytes) -> tuple[str, bool, Arrays]:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        raise invalid("the body is not JSON") from None
    if not isinstance(body, dict) or not isinstance(name := body.get("signature_name", ""), str):
        raise invalid("the body must be an object, and its signature_name a string")
    name = name or "serving_default"
    return name, "instances" in body, read_inputs(body, service.signature(loaded, name))
