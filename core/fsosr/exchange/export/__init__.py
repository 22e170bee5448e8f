"""Results out: tables, labelled sets and sidecars."""

from fsosr.exchange.export.pipeline import check_destination, export, preview
from fsosr.exchange.export.request import ExportRequest

__all__ = ["ExportRequest", "check_destination", "export", "preview"]
