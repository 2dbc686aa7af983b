"""Makes a wheel and an archive of a build, each with all the libraries that it needs."""

import argparse
import hashlib
import shutil
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

from pyproject_metadata import StandardMetadata

import elf
import libraries
from notices import write_notices

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".deps/build"
FONT = ENVIRONMENT / "fonts/OpenSans-SemiBold.ttf"
MACHINE = "x86_64"
OLDEST_GCC = 7
NVIDIA_WHEELS = ("nvidia/cu13/lib", "nvidia/cudnn/lib")


class Prefix:
    """An installed zerohop that works wherever it is put."""

    def __init__(self, folder: Path, build: Path, is_slim: bool) -> None:
        self.folder = folder
        elf.output_of("cmake", "--install", build, "--prefix", folder)
        self.version = elf.output_of(folder / "bin/zerohop", "--version").split()[-1]
        self.own_libraries = [one for one in folder.glob("lib/*.so*") if not one.is_symlink()]
        own = [folder / "bin/zerohop", *self.own_libraries]

        optional = {} if is_slim else libraries.optional_libraries(ENVIRONMENT)
        self_contained = [file for file in own if file.name != libraries.BRIDGE]
        needed = libraries.private_names([*self_contained, *optional.values()])
        self.new_names = {name: new for name, (_, new) in needed.items() if name not in optional}
        sources = optional | {
            self.new_names.get(name, name): path for name, (path, _) in needed.items()
        }
        for name, source in sources.items():
            libraries.copy_library(source, folder / "lib" / name, ENVIRONMENT)
            self.adopt(folder / "lib" / name, "$ORIGIN/.." if "/" in name else "$ORIGIN")
        for file in own:
            self.adopt(file, "$ORIGIN/../lib")

        programs = [] if is_slim else [ENVIRONMENT / "bin/mediamtx"]
        for program in programs:
            (folder / "libexec").mkdir(exist_ok=True)
            shutil.copy(program, folder / "libexec")
        write_notices(
            [*sources.values(), *programs, FONT],
            ENVIRONMENT,
            folder / "share/doc/zerohop/third-party",
        )

    def adopt(self, file: Path, search_path: str) -> None:
        elf.output_of(f"{MACHINE}-conda-linux-gnu-strip", "--strip-unneeded", file)
        elf.make_symbols_ordinary(file)
        left = libraries.GLIB if file.name == libraries.BRIDGE else ()
        names = {old: new for old, new in self.new_names.items() if not old.startswith(left)}
        # A process should have one unwinder. So the machine's libgcc comes first, and ours serves
        # only the files that need what an old one lacks.
        if elf.newest_needed(file, "GCC_") <= OLDEST_GCC:
            del names["libgcc_s.so.1"]
        if file.name.startswith("lib") and not file.name.startswith(libraries.GLIB):
            elf.name_after_file(file)
        elf.relink(file, names, search_path)

    def find_nvidia_wheels_in(self, folder: str) -> None:
        for library in self.own_libraries:
            places = ["$ORIGIN", *(f"{folder}/{wheel}" for wheel in NVIDIA_WHEELS)]
            elf.set_search_path(library, ":".join(places))


def write_checksums(folder: Path, files: Iterable[Path]) -> None:
    """As `sha256sum --check` reads them."""
    lines = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n"
        for file in sorted(files)
        if file.is_file()
    ]
    (folder / "SHA256SUMS").write_text("".join(lines))


def write_archive(prefix: Prefix, output: Path) -> None:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    name = f"zerohop-{prefix.version}-linux-{MACHINE}"
    prefix.find_nvidia_wheels_in("$ORIGIN")
    write_checksums(prefix.folder, prefix.folder.rglob("*"))
    with tarfile.open(output / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(prefix.folder, name, filter=anonymous)


def build_own_module(prefix: Path, work: Path) -> Path:
    """The module for the Python that runs this, against an installed zerohop."""
    tools = ENVIRONMENT / "bin"
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CXX_COMPILER": tools / f"{MACHINE}-conda-linux-gnu-g++",
        "CMAKE_CXX_COMPILER_LAUNCHER": tools / "ccache",
        "CMAKE_PREFIX_PATH": prefix,
        "Python_EXECUTABLE": sys.executable,
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    elf.output_of("cmake", "-S", ROOT / "python", "-B", work, "-G", "Ninja", *options)
    elf.output_of("cmake", "--build", work, "--target", "zerohop_python")
    (module,) = work.glob("python/zerohop/_core*.so")
    return module


def write_description(folder: Path, version: str, tag: str) -> None:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    settings["project"] |= {"version": version, "dynamic": []}
    metadata = StandardMetadata.from_pyproject(settings, ROOT)
    scripts = "".join(f"{name} = {target}\n" for name, target in metadata.scripts.items())
    (folder / "licenses").mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", folder / "licenses")
    (folder / "METADATA").write_bytes(bytes(metadata.as_rfc822()))
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: zerohop\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )


def write_wheel(prefix: Prefix, build: Path, modules: list[Path], work: Path, output: Path) -> None:
    package = work / "wheel/zerohop"
    prefix.find_nvidia_wheels_in("$ORIGIN/../..")
    for_linking = shutil.ignore_patterns("include", "cmake", "libzerohop.so", "SHA256SUMS")
    shutil.copytree(prefix.folder, package, ignore=for_linking)
    shutil.copytree(
        build / "python/zerohop",
        package,
        ignore=shutil.ignore_patterns("__pycache__"),
        dirs_exist_ok=True,
    )
    shutil.copy(ROOT / "python/_zerohop_command.py", package.parent)
    for module in modules:
        shutil.copy(module, package)
    for module in package.glob("_core*.so"):
        prefix.adopt(module, "$ORIGIN/lib")

    binaries = [package / "bin/zerohop", *package.rglob("*.so*")]
    glibc = max(elf.newest_needed(file, "GLIBC_2.") for file in binaries)
    python = f"cp3{sys.version_info.minor}" if modules else "cp312"
    tag = f"{python}-abi3-manylinux_2_{glibc}_{MACHINE}"
    write_description(package.with_name(f"zerohop-{prefix.version}.dist-info"), prefix.version, tag)
    elf.output_of(sys.executable, "-m", "wheel", "pack", package.parent, "--dest-dir", output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path, help="the releases in it are replaced")
    parser.add_argument("--wheel-only", action="store_true")
    parser.add_argument(
        "--slim",
        action="store_true",
        help="a wheel alone, for Python 3.12 on, without the libraries that are loaded when needed",
    )
    options = parser.parse_args()
    build, output = options.build.resolve(), options.output

    output.mkdir(parents=True, exist_ok=True)
    for stale in [*output.glob("zerohop-*.whl"), *output.glob("zerohop-*.tar.gz")]:
        stale.unlink()
    modules = []
    if not options.slim:
        own = build / f"python3{sys.version_info.minor}"
        elf.output_of("cmake", "--install", build, "--prefix", own / "installed")
        modules.append(build_own_module(own / "installed", own))
    with tempfile.TemporaryDirectory(dir=build) as work:
        prefix = Prefix(Path(work) / "prefix", build, options.slim)
        if not (options.wheel_only or options.slim):
            write_archive(prefix, output)
        write_wheel(prefix, build, modules, Path(work), output)
    made = sorted(output.glob("zerohop-*"))
    write_checksums(output, made)
    for file in made:
        print(f"{file}: {file.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
