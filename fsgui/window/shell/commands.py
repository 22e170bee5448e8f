"""The one table that the menus, the shortcuts and the shortcut sheet are made from."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, Protocol

from fsgui.window.actions.sessions import SessionActions
from fsgui.window.shell.workspace import Workspace
from fsgui.window.state.jobs import job_window
from fsgui.window.state.state import State
from fsgui.window.widgets.theme import theme


class Window(Protocol):
    """What a command can reach."""

    sessions: SessionActions

    @property
    def workspace(self) -> Workspace: ...
    def show_manual(self) -> None: ...

    def show_shortcuts(self) -> None: ...
    def open_log(self) -> None: ...
    def close(self) -> bool: ...


class Needs(Enum):
    """Each value says why a command that needs this is greyed out."""

    NOTHING = ""
    SESSION = "Open a session first."
    GRID = "This works in the Review tab."
    SELECTION = "Select some images first."
    HIGHLIGHT = "Select some images first, in Review or on the Map."


class Command(NamedTuple):
    """`keys` are separated by spaces. Those of a command `on_images` need the focus to be on images."""

    text: str
    keys: str
    run: Callable[[Window], object]
    needs: Needs = Needs.SESSION
    on_images: bool = False
    applies: Callable[[State], object] | None = None
    """If it is given, the command is listed only in the sessions for which it is true."""
    otherwise: str = ""
    """What its key says in the other sessions."""


def _always(text: str, keys: str, run: Callable[[Window], object]) -> Command:
    return Command(text, keys, run, Needs.NOTHING)


def _on_selection(text: str, keys: str, run: Callable[[Window], object]) -> Command:
    return Command(text, keys, run, Needs.HIGHLIGHT, on_images=True)


def _in_grid(text: str, keys: str, run: Callable[[Window], object]) -> Command:
    return Command(text, keys, run, Needs.GRID, on_images=True)


def _in_survey(text: str, keys: str, run: Callable[[Window], object]) -> Command:
    otherwise = "That is for camera traps. The button at the top left changes the job."
    return Command(text, keys, run, applies=lambda state: state.is_survey, otherwise=otherwise)


SEPARATOR = None
SHOW_PEOPLE = Command(
    "Show &people",
    "",
    lambda w: w.workspace.state.show_people(not w.workspace.state.shows_people),
    applies=lambda state: state.snapshot.people,
)
_PLAY = _on_selection("Pla&y the clip", "Ctrl+P", lambda w: w.workspace.play_clip())
UNDO = Command("&Undo", "Ctrl+Z", lambda w: w.workspace.labelling.undo())
REDO = Command("&Redo", "Ctrl+Shift+Z Ctrl+Y", lambda w: w.workspace.labelling.redo())
THEMES = {
    "system": _always("Follow the s&ystem's theme", "", lambda w: theme().use("system")),
    "light": _always("&Light theme", "", lambda w: theme().use("light")),
    "dark": _always("&Dark theme", "", lambda w: theme().use("dark")),
}
DEVICES = {
    "auto": _always("Use a GPU if one &works", "", lambda w: w.sessions.use_device("auto")),
    "cpu": _always("Use &only the CPU", "", lambda w: w.sessions.use_device("cpu")),
}

MENUS: dict[str, list[Command | None]] = {
    "&File": [
        _always("&New session…", "Ctrl+N", lambda w: w.sessions.choose_job()),
        _always("&Open session…", "Ctrl+O", lambda w: w.sessions.choose_existing()),
        Command("Save a &copy…", "Ctrl+Shift+S", lambda w: w.workspace.library.save_copy()),
        SEPARATOR,
        Command("&Scan a folder…", "Ctrl+D", lambda w: w.workspace.library.choose_scan()),
        Command("Scan &again", "Ctrl+R", lambda w: w.workspace.library.rescan()),
        _in_survey("Add a car&d…", "", lambda w: w.workspace.add_card()),
        _in_survey("S&tations…", "", lambda w: w.workspace.show_stations()),
        Command("&Watch a folder…", "", lambda w: w.workspace.library.choose_watch()),
        Command("&Folders and regions…", "", lambda w: w.workspace.show_folders()),
        Command("&Relink moved images…", "", lambda w: w.workspace.library.relink()),
        SEPARATOR,
        Command("&Import labels…", "Ctrl+I", lambda w: w.workspace.exchange.import_labels()),
        Command("Import &keywords…", "", lambda w: w.workspace.exchange.import_keywords()),
        Command("Import &boxes…", "", lambda w: w.workspace.exchange.choose_box_file()),
        Command("Import a folder of bo&xes…", "", lambda w: w.workspace.exchange.choose_box_folder()),
        Command("&Hand over the selection…", "", lambda w: w.workspace.exchange.share(), Needs.SELECTION),
        Command("&Export…", "Ctrl+E", lambda w: w.workspace.export()),
        SEPARATOR,
        Command("C&lose session", "Ctrl+W", lambda w: w.sessions.close()),
        _always("&Quit", "Ctrl+Q", lambda w: w.close()),
    ],
    "&Edit": [
        UNDO,
        REDO,
        SEPARATOR,
        _in_grid("Select &all", "Ctrl+A", lambda w: w.workspace.review.grid.select_all()),
        _in_grid("Select the next &group", "Ctrl+Down", lambda w: w.workspace.review.groups.step(1)),
        _in_grid("Select the &previous group", "Ctrl+Up", lambda w: w.workspace.review.groups.step(-1)),
        Command("&Find images", "Ctrl+F", lambda w: w.workspace.find_by_name()),
        SEPARATOR,
        Command("&New class…", "Ctrl+Shift+N", lambda w: w.workspace.classes.add()),
        Command("Classes from na&mes…", "", lambda w: w.workspace.classes.add_names()),
        Command("&Classes from a folder…", "", lambda w: w.workspace.library.choose_class_folder()),
        Command("Add &example images…", "", lambda w: w.workspace.library.choose_examples()),
        SEPARATOR,
        Command("&Job…", "", lambda w: w.workspace.job_bar.choose_job()),
        Command("&Method and backbone…", "Ctrl+,", lambda w: w.workspace.choose_recogniser()),
        Command("&Subjects and events…", "", lambda w: w.workspace.review.field_bar.open_settings()),
        SEPARATOR,
        *DEVICES.values(),
    ],
    "&Label": [
        _on_selection("&Confirm", "Return Enter", lambda w: w.workspace.confirm()),
        _on_selection("N&earest class is right", ".", lambda w: w.workspace.labelling.confirm(nearest=True)),
        _on_selection("&Label as…", "Ctrl+L", lambda w: w.workspace.labelling.pick_class()),
        _on_selection("&None of these", "Del Backspace", lambda w: w.workspace.labelling.reject()),
        _on_selection("&Accept unseen", "Shift+Return Shift+Enter", lambda w: w.workspace.labelling.accept()),
        _on_selection(
            "&Remove label or example", "Shift+Del Shift+Backspace", lambda w: w.workspace.labelling.unlabel()
        ),
        _on_selection("F&ill in the fields", "F2", lambda w: w.workspace.inspector.edit_fields()),
        SEPARATOR,
        _on_selection("Show lar&ge", "Space", lambda w: w.workspace.toggle_viewer()),
        _PLAY._replace(applies=lambda state: state.files.is_clip.any(), otherwise="There are no clips."),
        _on_selection("C&ompare with examples", "Shift+Space", lambda w: w.workspace.inspector.why.compare()),
        _on_selection("Find &similar images", "Ctrl+G", lambda w: w.workspace.lister.show_similar()),
        SEPARATOR,
        _on_selection("E&dit boxes", "Ctrl+Shift+B", lambda w: w.workspace.toggle_editing()),
        _on_selection("&Make the subject an object", "Ctrl+K", lambda w: w.workspace.boxes.keep_subject()),
        _on_selection("Remove the bo&x", "Ctrl+Del Ctrl+Backspace", lambda w: w.workspace.boxes.remove()),
        _on_selection("Picture is &finished", "Ctrl+Shift+F", lambda w: w.workspace.boxes.finish()),
        SEPARATOR,
        Command(
            "Confirm &page", "Ctrl+Return Ctrl+Enter", lambda w: w.workspace.review.page.confirm(), Needs.GRID
        ),
        Command("Accept in &bulk…", "Ctrl+Shift+A", lambda w: w.workspace.labelling.accept_above()),
    ],
    "&View": [
        Command("&Review", "Ctrl+1", lambda w: w.workspace.show_tab(0)),
        Command("&Map", "Ctrl+2", lambda w: w.workspace.show_tab(1)),
        Command("&Graph", "Ctrl+3", lambda w: w.workspace.show_tab(2)),
        Command("&Training", "Ctrl+4", lambda w: w.workspace.show_tab(3)),
        Command("&Quality report", "Ctrl+5", lambda w: w.workspace.show_tab(4)),
        _in_survey("Sur&vey", "Ctrl+6", lambda w: w.workspace.show_tab(w.workspace.survey_tab)),
        Command(
            "&Pictures",
            "Ctrl+7",
            lambda w: w.workspace.show_tab(w.workspace.pictures_tab),
            applies=lambda state: job_window(state.snapshot).finishes,
            otherwise="That is for counting objects. The button at the top left changes the job.",
        ),
        SEPARATOR,
        Command("Refresh the &order", "F5", lambda w: w.workspace.lister.refresh()),
        Command("Stack &events", "Ctrl+T", lambda w: w.workspace.review.field_bar.toggle_stack()),
        Command("Show su&bjects", "Ctrl+B", lambda w: w.workspace.review.field_bar.toggle_subjects()),
        SHOW_PEOPLE,
        Command("L&arger thumbnails", "Ctrl++ Ctrl+=", lambda w: w.workspace.review.resize_tiles(1)),
        Command("&Smaller thumbnails", "Ctrl+-", lambda w: w.workspace.review.resize_tiles(-1)),
        SEPARATOR,
        *THEMES.values(),
    ],
    "&Help": [
        _always("&Manual", "", lambda w: w.show_manual()),
        _always("&Keyboard shortcuts", "F1", lambda w: w.show_shortcuts()),
        _always("Try the &demo", "", lambda w: w.sessions.open_demo("photos")),
        _always("Try the &camera-trap demo", "", lambda w: w.sessions.open_demo("camera-trap")),
        _always("Open &log", "", lambda w: w.open_log()),
    ],
}

GESTURES = {
    "Arrows": "Move; with Shift, select",
    "↑ ↓": "In the large view, step through the event or the objects",
    "1 … 9, 0": "Label as one of the first ten classes",
    "A … Z": "Find or create a class",
    "Esc": "Select nothing",
}
"""The keys that are no menu's command."""
