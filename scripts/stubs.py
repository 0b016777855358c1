"""Generate the Python stubs from the protos or, with --check, fail if they are stale."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
STUBS = ROOT / "src" / "coablate" / "v1"


def generate(folder: Path) -> Path:
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")]
    protos = sorted(map(str, PROTOS.rglob("*.proto")))
    # protoc finds the mypy plugins on PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *protos],
        check=True,
        env={**os.environ, "PATH": path},
    )
    package = folder / "coablate" / "v1"
    (package / "__init__.py").write_text('"""Generated from protos/ by `make stubs`."""\n')
    return package


def contents(package: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in package.glob("*.py*")}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        fresh = generate(Path(folder))
        if "--check" not in sys.argv:
            shutil.rmtree(STUBS)
            shutil.copytree(fresh, STUBS)
        elif contents(fresh) != contents(STUBS):
            sys.exit("The stubs in src/coablate/v1 do not match the protos. Run `make stubs`.")


if __name__ == "__main__":
    main()
