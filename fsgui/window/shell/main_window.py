"""The window itself: the start page, or the workspace of the open session."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from fsgui.engine.log import log_path
from fsgui.window.actions.sessions import SessionActions, documents_folder
from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.dialogs.manual import ManualDialog
from fsgui.window.shell.menus import Menus, ShortcutsDialog
from fsgui.window.shell.start_page import StartPage
from fsgui.window.shell.toast import Toast
from fsgui.window.shell.workspace import Workspace
from fsgui.window.state.jobs import job_window
from fsgui.window.state.preferences import preferences
from fsgui.window.state.state import State
from fsgui.window.widgets.theme import icon, theme

ROOMY = QSize(1440, 900)
DEMO_NOTE = "Demo: synthetic images, deleted when you quit"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("fsgui")
        self.setWindowIcon(icon("fsgui"))
        self._workspace: Workspace | None = None
        self._told_trouble = ""
        self.sessions: SessionActions = SessionActions(self)
        self.menus: Menus = Menus(self.menuBar(), lambda command: command.run(self))
        self.start_page = StartPage(self.sessions)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(self._pages)
        self.problems = Toast(self, problem=True)
        self.notices = Toast(self, problem=False, above=self.problems)
        self.sessions.opened.connect(self._show_session)
        self.sessions.closed.connect(self._show_start)
        self.sessions.problem.connect(self.problems.say)
        self.resize(ROOMY.boundedTo(self.screen().availableSize() * 0.9))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != ROOMY:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    @property
    def workspace(self) -> Workspace:
        """Only for commands that need a session, which are disabled without one."""
        assert self._workspace is not None
        return self._workspace

    def open_document(self, path: Path) -> None:
        """Show the session that the desktop asks for."""
        if self.sessions.state is None or self.sessions.state.path != path:
            self.sessions.open(path)

    def show_manual(self) -> None:
        """It opens at the guide to the session's job, and can stay open while the user works."""
        state = self.sessions.state
        ManualDialog(self, job_window(state.snapshot).guide if state and state.is_open else "window").show()

    def show_shortcuts(self) -> None:
        ShortcutsDialog(self).open()

    def open_log(self) -> None:
        self.notices.say(f"The log is {log_path()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_path()))

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences().setValue("geometry", self.saveGeometry())
        preferences().setValue("theme", theme().mode)
        if self.sessions.state and self.sessions.state.awaited():
            event.ignore()
            self.sessions.close(then=self.close)
        else:
            self.sessions.close()

    def _show_session(self, state: State) -> None:
        workspace = self._workspace = Workspace(state)
        state.problem.connect(self.problems.say)
        state.notice.connect(self.notices.say)
        state.changed.connect(self._tell_gpu_trouble)
        self._tell_gpu_trouble()
        self.setWindowTitle(f"{state.path.stem} – fsgui")
        if self.sessions.is_demo:
            workspace.export_folder = documents_folder()
            workspace.status.note.setText(DEMO_NOTE)
        self._pages.setCurrentIndex(self._pages.addWidget(workspace))
        self.menus.serve(workspace)
        workspace.review.setFocus()

    def _tell_gpu_trouble(self) -> None:
        trouble = self.sessions.state.snapshot.gpu_trouble if self.sessions.state else ""
        if trouble and trouble != self._told_trouble:
            self._told_trouble = trouble
            self.problems.say(f"{trouble} Edit ▸ Use only the CPU stops trying the GPU.")

    def _show_start(self) -> None:
        if self._workspace:
            # The session can end under a dialog, as when the engine gives up.
            for dialog in self.findChildren(Dialog):
                if dialog.isModal():
                    dialog.reject()
            self._workspace.remember()
            self._pages.removeWidget(self._workspace)
            self._workspace.deleteLater()
            self._workspace = None
        self.menus.serve(None)
        self.problems.hide()
        self.notices.hide()
        self.setWindowTitle("fsgui")
