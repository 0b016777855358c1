"""The registry of plug-ins, and their base class: a name, a version, options and a description."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypedDict, TypeVar

from google.protobuf.json_format import MessageToDict, SerializeToJsonError
from google.protobuf.message import Message
from pydantic import BaseModel, ConfigDict, ValidationError

from coablate import SERVICES
from coablate.data.citation import Citation
from coablate.errors import InputError, SetupError, require
from coablate.plugins.loading import load_installed
from coablate.store.artifacts import digest_of_files
from coablate.v1 import plugins_pb2

Function = TypeVar("Function", bound=Callable[..., Any])
# A text for the report, or a function that makes it from the plug-in's options.
Text = str | Callable[[Any], str]
# The works to cite, likewise. A plain string has no parts, so it is only a note in BibTeX.
Citations = Sequence[Citation | str] | Callable[[Any], Sequence[Citation | str]]

# A name becomes part of file names, and is typed in any letter case.
_NAME = re.compile("[a-z][a-z0-9_-]{0,39}")
_OWN_PACKAGES = {f"coablate_{name}" for name in (*SERVICES, "flows")}


class Options(BaseModel):
    """The base of a plug-in's options: a pydantic model that refuses unknown names."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Details(TypedDict, total=False):
    """The keyword arguments that every kind's decorator takes. `Plugin` explains them."""

    version: int
    options: type[BaseModel]
    description: Text
    method: Text
    caution: Text
    citations: Citations


@dataclass(kw_only=True)
class Plugin:
    """A registered function. Each kind of plug-in adds its own fields."""

    kind: ClassVar[str]

    name: str
    function: Callable[..., Any]
    # Raise it whenever the same input would give another result.
    version: int = 1
    # With a model of its own, the function gets the options as its last argument.
    options: type[BaseModel] = Options
    # What it does, in whole sentences. By default, the first paragraph of its docstring.
    description: Text = ""
    # A further sentence for the report's methods paragraph.
    method: Text = ""
    # What a reader of its results should keep in mind.
    caution: Text = ""
    citations: Citations = ()
    # A lab's plug-in has its file's digest, so that editing the file recomputes its steps.
    _file: Path | None = field(init=False, default=None)
    _digest: str = field(init=False, default="")

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise SetupError(
                f"{_a(self.kind).capitalize()} cannot be named {self.name!r}. Begin with a "
                "lower-case letter, and use up to 40 lower-case letters, digits, `-` and `_`."
            )
        paragraph = (inspect.getdoc(self.function) or "").partition("\n\n")[0]
        self.description = self.description or " ".join(paragraph.split())
        if not self.description:
            raise SetupError(f"The {self.kind} {self.name} needs a docstring, for the report.")
        if self.function.__module__.partition(".")[0] not in _OWN_PACKAGES:
            self._file = Path(inspect.getfile(inspect.unwrap(self.function)))
            self._digest = digest_of_files([self._file])

    @property
    def is_built_in(self) -> bool:
        return self._file is None

    @property
    def full_version(self) -> str:
        """The version with, for a lab's plug-in, its file's digest.

        Raises SetupError if the file no longer holds the code that this process runs.
        """
        if self._file is None:
            return str(self.version)
        if not self._file.is_file() or digest_of_files([self._file]) != self._digest:
            raise SetupError(
                f"{self._file} has changed since the {self.kind} {self.name} was loaded from it. "
                "Run again or, for a server of your own, restart it."
            )
        return f"{self.version}+{self._digest}"

    def versions(self) -> dict[str, str]:
        """Its entry in a recipe key. A built-in's first version has none, as in stored keys."""
        return {} if self.full_version == "1" else {f"{self.kind} {self.name}": self.full_version}

    def listing(self) -> plugins_pb2.InstalledPlugin:
        return plugins_pb2.InstalledPlugin(
            name=self.name,
            kind=self.kind,
            version=self.full_version,
            options=list(self.options.model_fields),
        )

    def facts(self, options: Any) -> dict[str, Any]:
        """The fields of DescribePluginResponse that are particular to its kind."""
        return {}


Kind = TypeVar("Kind", bound=Plugin)


@dataclass(frozen=True)
class Chosen(Generic[Kind]):
    """A plug-in with checked options. Calling it calls the plug-in's function."""

    plugin: Kind
    options: Any

    def __call__(self, *arguments: Any) -> Any:
        return self.call(self.plugin.function, *arguments)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of the plug-in's functions, with the options last if it has any."""
        if self.plugin.options is Options:
            return function(*arguments)
        return function(*arguments, self.options)

    def describe(self) -> plugins_pb2.DescribePluginResponse:
        plugin = self.plugin
        texts = {name: getattr(plugin, name) for name in ("description", "method", "caution")}
        fields: dict[str, Any] = {
            n: text if isinstance(text, str) else text(self.options) for n, text in texts.items()
        }
        cited = plugin.citations(self.options) if callable(plugin.citations) else plugin.citations
        response = plugins_pb2.DescribePluginResponse(
            plugin=plugins_pb2.Plugin(name=plugin.name),
            version=plugin.full_version,
            **citation_fields(cited),
            **fields | plugin.facts(self.options),
        )
        if options := self.options.model_dump(mode="json"):
            response.plugin.options.update(options)
        return response


class Registry(Generic[Kind]):
    """The plug-ins of one kind that this process has."""

    def __init__(self, kind: type[Kind]) -> None:
        self._kind = kind
        self._plugins: dict[str, Kind] = {}

    def decorator(self, name: str, **fields: Any) -> Callable[[Function], Function]:
        """Registers the function under the name, and leaves it as it is."""

        def register(function: Function) -> Function:
            plugin = self._kind(name=name, function=function, **fields)
            # One file may be both an entry point and in the setting.
            known = self._plugins.setdefault(name, plugin)
            if _place(known) != _place(plugin):
                raise SetupError(f"There is {_a(plugin.kind)} named {name} already. Rename yours.")
            return function

        return register

    def installed(self) -> dict[str, Kind]:
        """The plug-ins by name. Import the built-in ones first, so that they keep their names."""
        load_installed()
        return dict(sorted(self._plugins.items()))

    def choose(self, name: str, options: Mapping[str, Any], where: str) -> Chosen[Kind]:
        """The named plug-in with its options. `where` is what an error calls them."""
        plugin = self._named(name, where)
        known = list(plugin.options.model_fields)
        for unknown in sorted(options.keys() - known):
            raise InputError(
                f"{where}.{unknown[:40]} is no option of the {plugin.kind} {name}. It has "
                f"{', '.join(known) or 'none'}."
            )
        try:
            return Chosen(plugin, plugin.options.model_validate(options))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, [where, *problem["loc"]]))
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            message = "must be given" if problem["type"] == "missing" else message
            raise InputError(f"{place[:200]} {message[:500].rstrip('.')}.") from None

    def requested(self, message: Message, enum_field: str, where: str) -> Chosen[Kind]:
        """The plug-in that a request names, by its field `plugin` or by a value of an enum.

        The message's other fields are options, for a plug-in that has options of those names.
        """
        # An unset field leaves a plug-in its default. Beside the enum, it counts as zero.
        by_enum = not message.HasField("plugin")
        fields = as_dict(message, f"{where}.plugin.options", defaults=by_enum)
        plugin, enum_value = fields.pop("plugin", {}), fields.pop(enum_field, None)
        enum: Any = message.DESCRIPTOR.fields_by_name[enum_field].enum_type
        _unspecified, *names = enum.values_by_name
        require(
            enum_value in names if by_enum else enum_value is None,
            f"{where}.{enum_field} must be one of {', '.join(names)}, or else "
            f"{where}.plugin must be set.",
        )
        name = enum_name(enum_value) if enum_value else plugin.get("name", "")
        known = self._named(name, f"{where}.plugin").options.model_fields
        given = {
            k: enum_name(v) if isinstance(v, str) else v for k, v in fields.items() if k in known
        }
        return self.choose(name, given | plugin.get("options", {}), where)

    def _named(self, name: str, where: str) -> Kind:
        if plugin := self.installed().get(name):
            return plugin
        mend = unknown_name(self._kind.kind, list(self.installed()))
        raise InputError(f"{where} is {name[:80]!r}, but {mend}.")


def as_dict(message: Message, where: str, defaults: bool = False) -> dict[str, Any]:
    """A plug-in's options, or a message that holds them, as plain values."""
    try:
        return MessageToDict(message, defaults, preserving_proto_field_name=True)
    except (ValueError, SerializeToJsonError):
        raise InputError(f"{where} must hold only finite numbers.") from None


def citation_fields(cited: Sequence[Citation | str]) -> dict[str, Any]:
    """The fields of DescribePluginResponse that say what to cite."""
    return {
        "citations": list(map(str, cited)),
        "works": [work.model_dump(mode="json") for work in cited if isinstance(work, Citation)],
    }


def unknown_name(kind: str, known: Sequence[str]) -> str:
    """The end of an error about a name that no plug-in has."""
    return (
        f"should be one of {', '.join(known)}. {_a(kind).capitalize()} of your own must be "
        "installed, or named in COABLATE_PLUGINS"
    )


def enum_name(value: str) -> str:
    """The name that an enum's value stands for: `RULE_KIND_WINDOW` is `window`."""
    return value.rpartition("_")[2].lower()


def _a(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def _place(plugin: Plugin) -> tuple[Path, int]:
    code = inspect.unwrap(plugin.function).__code__
    return Path(code.co_filename).resolve(), code.co_firstlineno
