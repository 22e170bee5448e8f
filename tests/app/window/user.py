"""A user at the real window: keys, clicks and drops go in as events, and a real engine answers."""

from contextlib import contextmanager

import psutil
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog

from fsgui.window.shell.launch import open_window
from fsgui.window.state.query import ViewName
from fsosr.session.snapshot import STATUSES

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch, self.window = qtbot, monkeypatch, None

    def launch(self, path=None):
        self.window = open_window(path)
        self.window.showNormal()
        self.window.resize(1366, 740)
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        if path:
            self.settle()
        return self

    def quit(self):
        self.window.close()
        self.until(lambda: not self.window.isVisible())
        self.window.sessions.finish()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.window = None

    state = property(lambda self: self.window.sessions.state)
    space = property(lambda self: self.window.workspace)
    grid = property(lambda self: self.space.review.grid)
    listed = property(lambda self: self.grid.listing.ids.tolist())
    selected = property(lambda self: self.state.selection.ids.tolist())
    classes = property(lambda self: [info.name for info in self.state.snapshot.classes])
    notice = property(lambda self: self.window.notices.text.text())
    step = property(lambda self: self.space.job_bar.text.text())
    problem = property(lambda self: self.window.problems.text.text())

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def settle(self):
        """Wait until the engine has nothing left to do."""
        self.until(lambda: self.state and self.state.is_open)
        self.until(
            lambda: not (self.state.link.tasks or self.state.snapshot.behind or self.state.snapshot.outdated)
        )

    @contextmanager
    def busy_engine(self):
        """The engine takes no call until the block ends, as if it were in a long step."""
        engine = psutil.Process(self.state.link.engine.pid)
        engine.suspend()
        try:
            yield
        finally:
            engine.resume()

    def label(self, image):
        snapshot, row = self.state.snapshot, self.state.row(image)
        info = self.state.classes.get(int(snapshot.label[row]))
        return (*STATUSES, "waiting")[snapshot.status[row]], info and info.name

    def name(self, image):
        return self.state.files.relative[self.state.row(image)]

    def having(self, status):
        return [image for image in self.state.snapshot.ids.tolist() if self.label(image)[0] == status]

    def _keyboard(self):
        holder = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window
        if not QApplication.activePopupWidget() and not holder.isActiveWindow():
            holder.activateWindow()
            self.until(holder.isActiveWindow)
        return holder.focusWidget() or holder

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self._keyboard(), QKeySequence(key))

    def look_at_page(self):
        """Wait until the tiles in sight have their pictures."""
        self.until(lambda: all(self.state.tile(self.listed[at])[0] for at in self.grid.page()))

    def confirm_page(self):
        self.look_at_page()
        self.press("Ctrl+Return")

    def hold(self, key):
        """Send one of the repeats of a key that stays down."""
        QApplication.sendEvent(self._keyboard(), QKeyEvent(QEvent.Type.KeyPress, key, PLAIN, "", True))

    def type(self, text):
        for letter in text:
            QTest.keyClicks(self._keyboard(), letter)

    def tile(self, image):
        position = self.listed.index(image)
        self.grid.reveal(position)
        return self.grid.places.tile(position).center() - self.grid.in_sight().topLeft()

    def click(self, image, modifier=PLAIN):
        self.grid.setFocus()
        QTest.mouseClick(self.grid.viewport(), LEFT, modifier, self.tile(image))

    def click_item(self, view, item):
        QTest.mouseClick(view.viewport(), LEFT, PLAIN, view.visualItemRect(item).center())

    def view(self, view: ViewName):
        views = self.space.sidebar.views
        if views.entries[view].isHidden():
            self.click_item(views, views.more)
        self.click_item(views, views.entries[view])
        self.settle()

    def push(self, text, within=None):
        buttons = (within or self.dialog or self.window).findChildren(QAbstractButton)
        (button,) = [
            each for each in buttons if each.isVisible() and (each.text() or each.toolTip()).startswith(text)
        ]
        QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))

    def choose(self, combo, text):
        combo.setCurrentText(text)
        combo.activated.emit(combo.currentIndex())
        self.settle()

    def menu(self, text):
        actions = self.window.menus.actions.values()
        next(each for each in actions if each.text().replace("&", "").startswith(text)).trigger()

    @property
    def dialog(self):
        return next((each for each in reversed(self.window.findChildren(QDialog)) if each.isVisible()), None)

    def will_pick(self, path):
        """Stand in for the system's file dialogs."""
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: str(path))
        for name in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, name, lambda *_, **__: (str(path), ""))

    def drop(self, widget, what, point=None):
        data = what
        if not isinstance(what, QMimeData):
            data = QMimeData()
            data.setUrls([QUrl.fromLocalFile(path) for path in what])
        point, actions = point or widget.rect().center(), Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        point = QPointF(point)
        shift = Qt.KeyboardModifier.ShiftModifier
        QApplication.sendEvent(widget, QDragEnterEvent(point, actions, data, LEFT, shift))
        QApplication.sendEvent(widget, QDragMoveEvent(point, actions, data, LEFT, shift))
        QApplication.sendEvent(widget, drop := QDropEvent(point, actions, data, LEFT, shift))
        assert drop.isAccepted()
        assert drop.dropAction() == Qt.DropAction.CopyAction

    def drop_on_class(self, name, what):
        sidebar = self.space.sidebar
        place = sidebar.classes.visualItemRect(sidebar.classes.item(self.classes.index(name))).center()
        self.drop(sidebar, what, sidebar.classes.viewport().mapTo(sidebar, place))
