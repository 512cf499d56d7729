"""Delivers the spool's results by C-STORE."""

import logging
import socket
from pathlib import Path

import pynetdicom
from pydicom import uid
from pydicom.filereader import read_file_meta_info
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from keras_covid.pacs.config import NodeConfig
from keras_covid.pacs.results import REPORT
from keras_covid.pacs.spool import Spool

log = logging.getLogger(__name__)

CLASSES = (uid.ComprehensiveSRStorage, uid.SegmentationStorage, uid.SecondaryCaptureImageStorage)
SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
DUPLICATE = 0x0111  # it has the object already, from just before a kill
SUCCESS, CLASS_NOT_SUPPORTED = 0x0000, 0x0122
NEVER = {CLASS_NOT_SUPPORTED, *range(0xA900, 0xAA00), *range(0xC000, 0xD000)}
CONNECT_SECONDS, ANSWER_SECONDS = 10, 120


class DeliveryError(Exception):
    pass


def deliver(config: NodeConfig, spool: Spool, due: list[Path]) -> dict[Path, str]:
    """Why the PACS refused some results. Raises `DeliveryError` if it cannot be reached."""
    entity, peer, tls = pynetdicom.AE(config.ae_title), config.send_to, config.sending_tls()
    entity.connection_timeout, entity.dimse_timeout = CONNECT_SECONDS, ANSWER_SECONDS
    for kind in CLASSES:
        entity.add_requested_context(kind, list(SYNTAXES))
    try:
        association = entity.associate(
            peer.host,
            peer.port,
            ae_title=peer.title,
            tls_args=(tls, peer.host) if tls else None,
            evt_handlers=[(evt.EVT_CONN_OPEN, _without_delay)],
        )
    except OSError:
        raise DeliveryError("its name is not found") from None
    if not association.is_established:
        rejected = association.is_rejected or association.rejected_contexts
        raise DeliveryError("it rejects the association" if rejected else "it does not answer")
    try:
        return {results: why for results in due if (why := _send(association, results, spool))}
    finally:
        association.release()


def _send(association: Association, results: Path, spool: Spool) -> str | None:
    """Reports go last, so that whoever sees one finds the rest.

    What a PACS declines while it takes the report, it will never take.
    """
    declined = []
    for file in sorted(results.glob("*.dcm"), key=lambda file: (file.name.endswith(REPORT), file)):
        if (status := _store(association, file)) == SUCCESS:
            spool.discard(file)
        elif file.name.endswith(REPORT) or status not in NEVER:
            return f"it answers with the status {status:#06x}"
        else:
            declined.append(file.name)
    if declined:
        log.warning("Series %s: the PACS declines %s", results.name[:8], ", ".join(declined))
    spool.finish(results)
    log.info("Series %s: delivered", results.name[:8])
    return None


def _store(association: Association, file: Path) -> int:
    kind = read_file_meta_info(file).MediaStorageSOPClassUID
    if kind not in {context.abstract_syntax for context in association.accepted_contexts}:
        return CLASS_NOT_SUPPORTED
    try:
        status = association.send_c_store(file).get("Status")
    except RuntimeError:
        status = None
    if status is None:
        raise DeliveryError("the connection broke")
    return SUCCESS if status == DUPLICATE or code_to_category(status) == "Warning" else status


def _without_delay(event: evt.Event) -> None:
    """Otherwise each object's last packet waits 40 ms for an acknowledgement."""
    connection = event.assoc.dul.socket
    if connection and connection.socket:
        connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
