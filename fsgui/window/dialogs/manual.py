"""The manual, read from the files that come with the program."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCharFormat, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTextBrowser, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.widgets.basic import STRETCH, button, column, holding, named, row
from fsgui.window.widgets.theme import ASSETS

_FIRST_PAGES = "dataset", "camera-traps", "inspection", "counting", "window", "jobs"
_PICTURE_WIDTH = 680


def manual_folder() -> Path:
    """A wheel holds a copy of the pages among its assets, and a checkout has the originals."""
    assets = Path(str(ASSETS))
    return (assets / "manual" if (assets / "manual").is_dir() else assets.parents[1]) / "docs"


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent, "Manual")
        folder = manual_folder()
        first = [folder / f"{name}.md" for name in _FIRST_PAGES]
        self._paths = list(dict.fromkeys([*first, *sorted(folder.glob("*.md"))]))
        self.pages, self.text = named(QListWidget(), "Pages"), named(_Page(), "Manual page")
        self.pages.ensurePolished()
        for path in self._paths:
            QListWidgetItem(path.read_text("utf-8").partition("\n")[0].lstrip("# "), self.pages)
        back = button("Back", self.text.backward, look="quiet")
        back.setEnabled(False)
        self.text.backwardAvailable.connect(back.setEnabled)
        self.text.sourceChanged.connect(self._mark_page)
        self.pages.currentRowChanged.connect(self._open_page)
        contents = holding(column(self.pages, row(back, STRETCH)))
        contents.setFixedWidth(230)
        self.lay_out(row(contents, self.text))
        self.resize(1020, round(0.9 * parent.height()))
        self.pages.setCurrentRow(self._paths.index(folder / f"{page}.md"))

    def _open_page(self, line: int) -> None:
        if line >= 0 and Path(self.text.source().toLocalFile()) != self._paths[line]:
            self.text.setSource(QUrl.fromLocalFile(self._paths[line]))

    def _mark_page(self, url: QUrl) -> None:
        path = Path(url.toLocalFile())
        self.pages.setCurrentRow(self._paths.index(path) if path in self._paths else -1)


class _Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self.follow)
        self.sourceChanged.connect(self._dress)

    def follow(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
        elif url.path().endswith(".md") and Path(url.toLocalFile()).is_file():
            self.setSource(url)
            self.scrollToAnchor(url.fragment())

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(self.source().resolved(QUrl(name)).toLocalFile())
        width = min(picture.width(), round(_PICTURE_WIDTH * self.devicePixelRatio()))
        scaled = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        scaled.setDevicePixelRatio(max(1, width / _PICTURE_WIDTH))
        return scaled

    def _dress(self) -> None:
        """Qt's Markdown sets the text tight and gives headings no anchors, so both are done here."""
        document = self.document()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                style = frame.format()
                style.setCellPadding(5)
                frame.setFormat(style)
        block = document.begin()
        while block.isValid():
            spacing = block.blockFormat()
            if spacing.headingLevel():
                spacing.setTopMargin(16)
                spacing.setBottomMargin(6)
                anchor = QTextCharFormat()
                anchor.setAnchor(True)
                anchor.setAnchorNames([re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")])
                cursor = QTextCursor(block)
                cursor.setBlockFormat(spacing)
                cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            block = block.next()
