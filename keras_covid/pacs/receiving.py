"""Answers C-ECHO and C-STORE, and spools what could be part of a scan."""

import io
import logging
from collections.abc import Callable
from weakref import WeakKeyDictionary

import pynetdicom
from pydicom import uid
from pynetdicom import evt, sop_class
from pynetdicom.association import Association
from pynetdicom.transport import ThreadedAssociationServer

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_codecs import CODECS
from keras_covid.imaging.dicom_header import parse_header
from keras_covid.imaging.files import MAX_MEMBER_BYTES, File
from keras_covid.imaging.scan import NotAScanError
from keras_covid.pacs.config import NodeConfig
from keras_covid.pacs.sources import safe_reason
from keras_covid.pacs.spool import Spool, SpoolFullError

log = logging.getLogger(__name__)

SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
MAX_ASSOCIATIONS = 16
MAX_PDU_BYTES = 2**17
LOSSY = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
    uid.HTJ2K,
)
# In the order that we prefer, so that no sender compresses with loss for our sake.
READABLE = sorted(
    (*uid.UncompressedTransferSyntaxes, uid.RLELossless, *CODECS), key=LOSSY.__contains__
)
CT_CLASSES = (
    uid.CTImageStorage,
    uid.EnhancedCTImageStorage,
    uid.LegacyConvertedEnhancedCTImageStorage,
)


def start_receiving(
    config: NodeConfig, spool: Spool, count: Callable[[str], None]
) -> ThreadedAssociationServer:
    """`count` is told what became of each instance."""
    entity = pynetdicom.AE(config.ae_title)
    entity.require_calling_aet = list(config.allow)
    entity.maximum_associations, entity.maximum_pdu_size = MAX_ASSOCIATIONS, MAX_PDU_BYTES
    entity.add_supported_context(sop_class.Verification)  # type: ignore[attr-defined]
    # A PACS forwards whole studies, and would try again for ever if we declined a part.
    anything = list(dict.fromkeys((*READABLE, *pynetdicom.ALL_TRANSFER_SYNTAXES)))
    for context in pynetdicom.AllStoragePresentationContexts:
        kind = context.abstract_syntax
        entity.add_supported_context(str(kind), READABLE if kind in CT_CLASSES else anything)
    incoming: WeakKeyDictionary[Association, int] = WeakKeyDictionary()

    def weigh(event: evt.Event) -> None:
        """An instance is held in memory until it is whole."""
        incoming[event.assoc] = size = incoming.get(event.assoc, 0) + len(event.data)
        if size > MAX_MEMBER_BYTES >= size - len(event.data):
            count("too_large")
            event.assoc.abort()

    def store(event: evt.Event) -> int:
        incoming[event.assoc] = 0
        outcome, status = _store(event.encoded_dataset(), spool)
        count(outcome)
        return status

    try:
        server = entity.start_server(
            (config.host, config.port),
            block=False,
            ssl_context=config.listening_tls(),
            evt_handlers=[(evt.EVT_C_STORE, store), (evt.EVT_DATA_RECV, weigh)],
        )
    except OSError as error:
        raise UserError(f"cannot listen on {config.host}:{config.port}: {error.strerror}") from None
    assert server
    return server


def _store(content: bytes, spool: Spool) -> tuple[str, int]:
    try:
        header = parse_header(io.BytesIO(content), File(""))
    except NotAScanError:  # a scout, another modality, or one of our own results
        return "passed_over", SUCCESS
    except Exception as error:  # parsers raise anything at all on a damaged file
        log.warning("An instance cannot be read: %s", safe_reason(error))
        return "unreadable", CANNOT_UNDERSTAND
    if not header or not header.acquisition.study:
        log.warning("An instance names no study, so its results could not be filed")
        return "unreadable", CANNOT_UNDERSTAND
    try:
        spool.store(header, content)
    except (SpoolFullError, OSError):
        return "out_of_resources", OUT_OF_RESOURCES
    return "stored", SUCCESS
