"""Creates a stack's secrets, as the files that its programs read."""

import json
import secrets
import tempfile
from pathlib import Path

from coablate.errors import InputError


def write_secrets(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # These two are written anew each time, from the secrets beside them.
    for derived in (folder / "pgpass", folder / "prefect.toml"):
        if derived.exists() and not (folder / "postgres_password").exists():
            raise InputError(
                f"This would overwrite {derived}, which coablate did not write. Give the secrets a "
                "folder of their own."
            )

    def write(name: str, text: str, mode: int = 0o644) -> None:
        # Postgres and MinIO may run as other users. Only the stack's containers see the volume.
        with tempfile.NamedTemporaryFile("w", dir=folder, prefix=".", delete=False) as draft:
            draft.write(text)
        Path(draft.name).chmod(mode)
        Path(draft.name).replace(folder / name)

    def lasting(name: str, prefix: str = "", size: int = 20) -> str:
        if not (folder / name).exists():
            write(name, prefix + secrets.token_hex(size))
        return (folder / name).read_text().strip()

    lasting("coablate_token")
    lasting("coablate_s3_access_key", size=10)
    lasting("coablate_s3_secret_key")
    password = lasting("postgres_password").replace("\\", "\\\\").replace(":", "\\:")
    # Postgres's clients ignore this file if others may read it.
    write("pgpass", f"*:*:*:*:{password}\n", 0o600)
    login = json.dumps(lasting("coablate_prefect_auth", prefix="coablate:"))
    write(
        "prefect.toml",
        'active = "stack"\n\n[profiles.stack]\n'
        f"PREFECT_API_AUTH_STRING = {login}\nPREFECT_SERVER_API_AUTH_STRING = {login}\n",
    )
