"""Typed options of the DICOM node. Loads no back end."""

import re
import ssl
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from keras_covid.errors import UserError
from keras_covid.settings import Settings

PEER = re.compile(r"(?P<title>.+)@\[?(?P<host>[\w.:-]+?)\]?:(?P<port>\d{1,5})")


def _title(text: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", text := text.strip()):
        raise ValueError("an AE title has 1 to 16 ASCII characters, and no backslash")
    return text


Title = Annotated[str, AfterValidator(_title)]
Port = Annotated[int, Field(ge=0, lt=2**16)]


class Peer(NamedTuple):
    title: Title
    host: str
    port: Annotated[int, Field(gt=0, lt=2**16)]

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := PEER.fullmatch(text)):
            raise UserError(f"--send-to {text}: write AET@HOST:PORT, as in ORTHANC@127.0.0.1:4242")
        return cls(found["title"], found["host"], int(found["port"]))


class NodeConfig(Settings):
    send_to: Peer
    spool: Path
    host: str = "127.0.0.1"
    port: Port = 11112
    http_port: Port | None = None
    ae_title: Title = "KERAS_COVID"
    allow: tuple[Title, ...] = ()  # empty: any caller
    quiet_seconds: PositiveFloat = 10
    late_minutes: NonNegativeFloat = 60
    spool_gb: PositiveFloat = 20
    hu_offset: float | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_ca: FilePath | None = None
    send_tls_ca: FilePath | None = None

    @model_validator(mode="after")
    def _tls_is_whole(self) -> Self:
        if (self.tls_key or self.tls_ca) and not self.tls_cert:
            raise ValueError("--tls-key and --tls-ca need --tls-cert")
        self.listening_tls(), self.sending_tls()
        return self

    def listening_tls(self) -> ssl.SSLContext | None:
        return self._tls(ssl.PROTOCOL_TLS_SERVER, self.tls_ca) if self.tls_cert else None

    def sending_tls(self) -> ssl.SSLContext | None:
        return self._tls(ssl.PROTOCOL_TLS_CLIENT, self.send_tls_ca) if self.send_tls_ca else None

    def _tls(self, side: int, authority: Path | None) -> ssl.SSLContext:
        context = ssl.SSLContext(side)
        try:
            if self.tls_cert:
                context.load_cert_chain(self.tls_cert, self.tls_key, password="")
            if authority:
                context.load_verify_locations(authority)
                context.verify_mode = ssl.CERT_REQUIRED
        except ssl.SSLError:
            raise ValueError(
                "the TLS files must be PEM, with a matching, unencrypted key"
            ) from None
        return context
