# Builds dist/fsgui, a folder that runs without Python, and on macOS dist/fsgui.app:
#     pyinstaller --noconfirm packaging/fsgui.spec
# Build it where torch is the CPU one. A CUDA torch adds gigabytes.
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

PACKAGING = Path(SPECPATH)
ROOT = PACKAGING.parent
PACKAGES = [ROOT / "fsgui", ROOT / "core/fsosr", ROOT / "assets/fsgui_assets"]
ICON = ROOT / "assets/fsgui_assets/icons/fsgui.svg"

# Libraries that a dependency can use, but never does for us.
UNUSED_MODULES = ["IPython", "hypothesis", "mypy", "pandas", "pytest", "tensorboard", "tkinter", "triton"]
# Headers, test programs, and parts of Qt that its plugins drag in.
UNUSED_FILES = (
    "torch/include/",
    "torch/bin/protoc",
    "torch/bin/test_",
    "onnx/backend/",
    "Qt/translations/",
    "PySide6/translations/",
    "Qt6Qml",
    "Qt6Quick",
    "opengl32sw",
)


def own_modules():
    """Commands, methods and formats are imported by name, which PyInstaller cannot follow."""
    for package in PACKAGES:
        for path in package.rglob("*.py"):
            yield ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")


def bitmap_icon():
    """PyInstaller turns a PNG into the icon formats of Windows and macOS."""
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    path = str(Path(workpath, "fsgui.png"))
    if not reader.read().save(path):
        raise SystemExit(f"{ICON} cannot be drawn: {reader.errorString()}")
    return path


def used(files):
    return [file for file in files if not any(part in Path(file[0]).as_posix() for part in UNUSED_FILES)]


def pythons_own_first(binaries):
    """Qt asks for the system's OpenSSL, which may be too old for a Python that brings its own."""
    for name, source, kind in binaries:
        own = Path(sys.base_prefix, "lib", name)
        yield name, str(own) if kind == "BINARY" and own.is_file() else source, kind


def once_each(binaries):
    """conda's torch reaches its libraries through links, and PyInstaller would copy each twice."""
    first = {}
    for name, source, kind in sorted(binaries, key=lambda binary: len(binary[0])):
        original = first.setdefault(Path(source).resolve(), name) if kind == "BINARY" else name
        if original == name or sys.platform == "win32":
            yield name, source, kind
        else:
            yield name, os.path.relpath(original, Path(name).parent), "SYMLINK"


analysis = Analysis(
    [str(PACKAGING / "standalone.py")],
    pathex=[str(package.parent) for package in PACKAGES],
    # These two import parts of themselves by name, or from compiled code.
    hiddenimports=[*own_modules(), *collect_submodules("imagecodecs"), *collect_submodules("openTSNE")],
    # torchvision loads its operators by path, and cannot be imported without them.
    binaries=collect_dynamic_libs("torchvision", search_patterns=["_C*.pyd", "_C*.so"]),
    datas=[
        *collect_data_files("fsgui_assets"),
        (str(ROOT / "docs/*.md"), "fsgui_assets/manual/docs"),
        (str(ROOT / "assets/screenshots"), "fsgui_assets/manual/assets/screenshots"),
        (str(ROOT / "benchmarks/README.md"), "fsgui_assets/manual/benchmarks"),
        *collect_data_files("fsosr"),
        # Its quantiser puts its own folders on the import path, so they have to be there as files.
        *collect_data_files("onnxruntime", includes=["**/*.py"], include_py_files=True),
        # The version that `fsgui --version` prints, and each dependency's licence.
        *copy_metadata("fsgui", recursive=True),
    ],
    # torch's ONNX exporter runs on onnxscript, which reads its own source.
    module_collection_mode={"onnxscript": "pyz+py"},
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
)
modules, icon = PYZ(analysis.pure), bitmap_icon()


def program(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, icon=icon, upx=False, **options)


programs = [program("fsgui")]
if sys.platform != "linux":
    # There a program either has a terminal or is a desktop application. A bundle starts the first of the two.
    programs.insert(0, program("fsgui-window", console=False, argv_emulation=sys.platform == "darwin"))
binaries = once_each(pythons_own_first(analysis.binaries))
folder = COLLECT(*programs, used(binaries), used(analysis.datas), name="fsgui", upx=False)

if sys.platform == "darwin":
    session = {
        "CFBundleTypeName": "fsgui session",
        "CFBundleTypeExtensions": ["fsgui"],
        "CFBundleTypeRole": "Editor",
    }
    BUNDLE(
        folder,
        name="fsgui.app",
        icon=icon,
        version=version("fsgui"),
        info_plist={
            "CFBundleDocumentTypes": [session],
            "CFBundleExecutable": "fsgui-window",
            "LSBackgroundOnly": False,
        },
    )
else:
    shutil.copytree(PACKAGING / sys.platform, folder.name, dirs_exist_ok=True)
    for path in (ICON, ROOT / "LICENSE"):
        shutil.copy(path, folder.name)
