"""Results out: tables, labelled sets and sidecars."""

from fsosr.exchange.export.manifest import ExportRequest
from fsosr.exchange.export.pipeline import check_destination, export, preview

__all__ = ["ExportRequest", "check_destination", "export", "preview"]
