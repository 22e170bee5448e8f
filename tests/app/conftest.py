"""The application's tests draw offscreen, and keep their settings and log away from the user's."""

import os
import sys

import pytest
from PySide6.QtCore import QSettings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # Offscreen, Qt finds no font there by itself, and lays out every letter as a wide box.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    config = str(tmp_path_factory.mktemp("config"))
    # On Windows, Qt does not look at the variable.
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, config)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", config)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def qapp_cls():
    from fsgui.window.shell.launch import Application

    return Application
