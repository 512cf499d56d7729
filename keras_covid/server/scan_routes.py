"""Whole scans over HTTP: `POST /v1/scans` for programs, and a form at the root for people."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from aiohttp import web
from grpc import StatusCode
from pydantic import Field

from keras_covid import pages
from keras_covid.errors import UserError
from keras_covid.exporting.servable import Servable
from keras_covid.inference.predictor import Predictor, Result
from keras_covid.inference.records import Record, explained_class, top_slices
from keras_covid.results.scan_page import Heat, scan_page
from keras_covid.runtimes.classifier import Slice
from keras_covid.saliency.overlay import placed
from keras_covid.server import uploads
from keras_covid.server.service import Service
from keras_covid.server.status import HTTP_STATUS, StatusError, invalid
from keras_covid.settings import Settings

MAX_UPLOADS = 8  # open at once; they are classified one after another
HEAT_MAPS = 5
NOT_CACHED = {"Cache-Control": "no-store"}
Answer = TypeVar("Answer")


class Query(Settings):
    hu_offset: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    stack: bool = False


def add_scan_routes(application: web.Application, service: Service) -> None:
    slots, worker = asyncio.Semaphore(MAX_UPLOADS), ThreadPoolExecutor(1)

    async def answer(
        request: web.Request, use: Callable[[Servable, Iterator[Result]], Answer]
    ) -> Answer:
        with service.request("scans"):
            try:
                query = Query.parse(dict(request.query), "the query")
            except UserError as error:
                raise invalid(str(error)) from None
            if slots.locked():
                raise StatusError(StatusCode.UNAVAILABLE, "too many uploads at once")
            async with slots, uploads.received(request) as upload:
                model = service.watcher.loaded.model
                found = _results(model, upload, query)
                return await asyncio.get_running_loop().run_in_executor(worker, use, model, found)

    async def records(request: web.Request) -> web.Response:
        try:
            found = await answer(request, lambda _, results: [each.record for each in results])
        except StatusError as error:
            return web.json_response({"error": str(error)}, status=_status(error))
        return web.json_response(found, headers=NOT_CACHED)

    async def form(request: web.Request) -> web.Response:
        return _html(_form([]), 200)

    async def page(request: web.Request) -> web.Response:
        try:
            return _html(*await answer(request, _page))
        except StatusError as error:
            return _html(_form([str(error)]), _status(error))

    application.router.add_post("/v1/scans", records)
    application.router.add_get("/", form)
    application.router.add_post("/", page)


def _results(model: Servable, upload: uploads.Upload, query: Query) -> Iterator[Result]:
    def renamed(entry: Record, key: str) -> None:
        entry[key] = entry[key].replace(upload.path, upload.name, 1)

    for result in Predictor(model.classifier).results([upload.path], query.hu_offset, query.stack):
        # A lone picture under `stack` is named after its folder.
        if not result.record["input"].startswith(upload.path):
            result.record["input"] = upload.path
        renamed(result.record, "input")
        for each in result.record.get("slices", ()):
            renamed(each, "file")
        yield result


def _page(model: Servable, results: Iterator[Result]) -> tuple[str, int]:
    """Of the upload's scan with the most lung."""
    best, most, records = None, 0, []
    for result in results:
        records.append(result.record)
        if result.lungs and len(result.lungs.slices) > most:
            best, most = result, len(result.lungs.slices)
    reasons = {each["reason"]: each["status"] for each in records if "label" not in each}
    if not (best and best.scan and best.lungs):
        return _form([f"Not classified: {each}." for each in list(reasons)[:5]]), 422
    answered = sum("label" in each for each in records)
    notes = [f"The upload holds {answered} scans. This has the most lung slices."] * (answered > 1)
    notes += [f"Left out: {each}." for each in reasons if reasons[each] == "refused"][:5]
    # Their reasons name files, which may name the patient.
    notes += ["Some files could not be read."] * ("error" in reasons.values())
    scan, card = best.scan, model.classifier.card
    target, maps = explained_class(best.record, card), {}
    for index in top_slices(best.record, target, HEAT_MAPS):
        one = Slice(scan.pixels[index], scan.hounsfield)
        found = model.saved_model.gradcam(one, card.classes.index(target))
        maps[index] = placed(*found, one.pixels.shape)
    heat = Heat(f"Grad-CAM for {target}", maps)
    return scan_page(scan, best.lungs, best.record, card, heat, notes), 200


def _form(problems: list[str]) -> str:
    return pages.render("upload.html", problems=problems, limit=uploads.LIMIT)


def _html(text: str, status: int) -> web.Response:
    return web.Response(text=text, status=status, content_type="text/html", headers=NOT_CACHED)


def _status(error: StatusError) -> int:
    return 413 if error.code == StatusCode.RESOURCE_EXHAUSTED else HTTP_STATUS.get(error.code, 500)
