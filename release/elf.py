"""Reading and editing programs and shared libraries."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from elftools.elf.elffile import ELFFile


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def needs_of(file: Path) -> list[str]:
    return output_of("patchelf", "--print-needed", file).split()


def resolved_needs_of(file: Path) -> dict[str, Path]:
    """Where the loader finds each library that the file needs, and those that they need."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", file), re.MULTILINE)
    return {name: Path(path) for name, path in found}


def versions_needed_by(file: Path) -> list[str]:
    """Such as GLIBC_2.17."""
    with file.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(".gnu.version_r")
        libraries = section.iter_versions() if section else []
        return [version.name for _, versions in libraries for version in versions]


def newest_needed(file: Path, prefix: str) -> int:
    """The greatest number that follows the prefix, among those versions."""
    numbers = re.findall(rf"\b{re.escape(prefix)}(\d+)", " ".join(versions_needed_by(file)))
    return max(map(int, numbers), default=0)


def name_after_file(library: Path) -> None:
    output_of("patchelf", "--set-soname", library.name, library)


def relink(file: Path, new_names: Mapping[str, str], search_path: str) -> None:
    """Has it look for its needs by their new names."""
    for name in needs_of(file):
        if new_names.get(name, name) != name:
            output_of("patchelf", "--replace-needed", name, new_names[name], file)
    set_search_path(file, search_path)


def set_search_path(file: Path, search_path: str) -> None:
    # The old one is wiped first, or its text would stay in the file.
    output_of("patchelf", "--remove-rpath", file)
    output_of("patchelf", "--set-rpath", search_path, file)


def make_symbols_ordinary(file: Path) -> None:
    """The loader gives a GNU unique symbol one address in the whole process, however its library
    was loaded. Two copies of libstdc++ then share some of their locale's numbering, and crash."""
    unique, ordinary, entry_size, place_of_binding = 10, 1, 24, 4
    with file.open("r+b") as stream:
        header = ELFFile(stream).get_section_by_name(".dynsym").header
        stream.seek(header.sh_offset)
        table = bytearray(stream.read(header.sh_size))
        for place in range(place_of_binding, len(table), entry_size):
            if table[place] >> 4 == unique:
                table[place] = ordinary << 4 | table[place] & 0xF
        stream.seek(header.sh_offset)
        stream.write(table)
