"""Links the board's archive under PlatformIO, whose own search ignores the float ABI."""

from pathlib import Path
from typing import Any


def find_archive_directory(environment: Any, source_directory: Path) -> Path:
    """Returns the subdirectory for the board's processor and float ABI."""
    board = environment.BoardConfig()
    names = [board.get(key) for key in ("build.mcu", "build.cpu") if board.get(key, "")]
    suffix = "/*-hard" if "-mfloat-abi=hard" in environment.subst("$CCFLAGS") else ""
    for name in names:
        for archive in sorted(source_directory.glob(f"{name}{suffix}/libsalient.a")):
            return archive.parent
    raise SystemExit(f"salient has no archive for {' or '.join(names)} in {source_directory}")


# SCons defines Import, which defines the variables that it names.
variables = globals()
variables["Import"]("env", "pio_lib_builder")
directory = find_archive_directory(variables["env"], Path(variables["pio_lib_builder"].src_dir))
variables["env"].Append(LIBPATH=[str(directory)], LIBS=["salient"])
