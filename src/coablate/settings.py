"""The settings, from COABLATE_* variables. Only models and plug-ins can change a result."""

import json
import os
import re
import stat
import sys
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from coablate import SERVICES
from coablate.errors import InputError

SPACY_MODEL_NAME = r"^[a-z]{2,3}(_[a-z0-9]+){3}$"

_Code = Annotated[str, Field(pattern=r"^[a-z]{2,3}([-_][a-z]+)?$")]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


def _printable(secret: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", secret.get_secret_value().strip()):
        raise ValueError("should have only ASCII letters, digits and punctuation")
    return SecretStr(secret.get_secret_value().strip())


_Secret = Annotated[SecretStr, AfterValidator(_printable)]


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class FurtherLanguage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    spacy: Annotated[str, Field(pattern=SPACY_MODEL_NAME)]
    # Stanza's code for it, where that is not ours.
    stanza: _Code | None = None
    # Its code in the Open Multilingual Wordnet.
    wordnet: _Code | None = None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COABLATE_", env_ignore_empty=True)

    home: Folder = Path("~/.coablate")
    models: Folder = Path(sys.prefix, "share", "coablate")
    # A worker needs about 1 GB, so a large machine is not filled unasked.
    workers: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    shard_words: PositiveInt = 250_000
    checkpoint_seconds: PositiveInt = 300
    languages: dict[_Code, FurtherLanguage] = {}
    # Python files or modules that register plug-ins, parted by commas.
    plugins: str = ""

    s3_url: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    # Without it, the server is asked for the bucket's region.
    s3_region: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")] | None = None

    # How long a service or the store may be away before a run gives up.
    patience_seconds: NonNegativeInt = 60

    # A service without an address is started on this machine when it is needed.
    lemmatizer_address: str | None = None
    parser_address: str | None = None
    filter_address: str | None = None
    trainer_address: str | None = None
    evaluator_address: str | None = None
    token: _Secret | None = None
    tls_ca: FilePath | None = None

    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    short_calls: PositiveInt = 8
    # It bridges two shards, but frees a model's memory for the next stage.
    idle_seconds: PositiveInt = 15
    # A job that uses no processor time and reports no progress for so long is started again.
    frozen_seconds: PositiveInt = 300
    drain_seconds: NonNegativeInt = 0
    metrics_listen: str | None = None

    # Whether work may go to the store and the Prefect server of a stack, which others can read.
    share: bool = False

    prefect_url: str | None = None
    prefect_auth: _Secret | None = None
    # The stack's worker reads a deployment run's files below this folder.
    inputs: Folder | None = None
    # Where browsers reach the stack's worker.
    results_url: str | None = None
    # Serves OWNER/REPOSITORY/COMMIT/PATH. Checksums keep another from changing a result.
    dataset_mirror: str = "https://raw.githubusercontent.com"

    def as_environment(self) -> dict[str, str]:
        """The variables under which a child process has these same settings."""
        plain = {n: v.get_secret_value() if isinstance(v, SecretStr) else v for n, v in self}
        plain["languages"] = json.dumps(self.model_dump()["languages"])
        return {f"COABLATE_{n.upper()}": "" if v is None else str(v) for n, v in plain.items()}

    def address_of(self, service: str) -> str | None:
        address: str | None = getattr(self, f"{service}_address")
        return address

    @property
    def all_embedded(self) -> bool:
        """Whether this machine needs the services' libraries and models."""
        return not any(map(self.address_of, SERVICES))

    @property
    def names_a_stack(self) -> bool:
        return bool(self.s3_url and self.prefect_url)

    @property
    def avoids_the_stack(self) -> bool:
        """Whether a command passes over the stack that the settings name.

        A shell may have a stack's settings for other commands. Services elsewhere need it.
        """
        return self.names_a_stack and self.all_embedded and not self.share

    @property
    def stores_in_bucket(self) -> bool:
        return bool(self.s3_url) and not self.avoids_the_stack

    def private_folder(self, name: str) -> Path:
        """A folder in the home. It may hold licensed text, so no other user can enter it."""
        folder = self.home / name
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        home = self.home.stat()
        # A home such as /tmp, or a container's volume, is not this user's to close.
        if home.st_uid == os.geteuid() and not home.st_mode & stat.S_ISVTX:
            _close_to_others(self.home)
        _close_to_others(folder)
        return folder

    def scratch(self) -> Path:
        """The folder for temporary files. A training text can be too large for the system's."""
        return self.private_folder("scratch")


def _close_to_others(folder: Path) -> None:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & 0o077:
        folder.chmod(mode & ~0o077)


def load_shared_settings() -> Settings:
    """The settings for a command that asks for the stack, and for its child processes too."""
    os.environ["COABLATE_SHARE"] = "true"
    return load_settings()


def load_settings() -> Settings:
    secrets = os.environ.get("COABLATE_SECRETS") or None
    if secrets and not Path(secrets).is_dir():
        raise InputError(f"COABLATE_SECRETS: {secrets} is not a folder.")
    variables = [
        item for item in os.environ.items() if item[0].upper().startswith(("COABLATE_", "HOME"))
    ]
    files = [(f.name, f.lstat().st_mtime_ns) for f in Path(secrets).iterdir()] if secrets else []
    return _settings(secrets, (*variables, *files))


@lru_cache(maxsize=1)
def _settings(secrets: str | None, sources: object) -> Settings:
    """The parsed settings, cached by their `sources`: parsing takes longer than a small step."""
    try:
        return Settings(_secrets_dir=secrets)  # type: ignore[call-arg]
    except ValidationError as error:
        problem = error.errors()[0]
        name, *keys = map(str, problem["loc"])
        where = " ".join([f"COABLATE_{name.upper()}", *keys])
        raise InputError(f"{where}: {problem['msg'].removeprefix('Value error, ')}.") from None
    except SettingsError:
        example = '{"it": {"spacy": "it_core_news_md", "wordnet": "ita"}}'
        raise InputError(f"COABLATE_LANGUAGES should be JSON, such as {example}.") from None
