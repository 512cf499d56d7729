"""Self-contained HTML pages, from the files in `templates/`."""

import base64
import hashlib
import io
from functools import cache
from typing import Any

import jinja2
from PIL import Image

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
PALETTE = ("#0072b2", "#009e73", "#d55e00", "#e69f00", "#cc79a7", "#56b4e9", "#000000")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def inline(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def inline_picture(image: Image.Image, kind: str = "jpeg", quality: int = 92) -> str:
    stream = io.BytesIO()
    image.save(stream, kind, quality=quality, compress_level=3)
    return inline(stream.getvalue(), kind)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("keras_covid"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"picture": inline_picture, "sha256": _sha256}
    return environment


def _sha256(script: str) -> str:
    """As a Content-Security-Policy names the one script that may run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
