"""The options of a command. Each comes from the command line, else an EGOLINK_ variable, else egolink.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, TypeAdapter, ValidationError, field_validator

from egolink.errors import InputError
from egolink.graph.wording import Section

Checked = TypeVar("Checked")


class Options(Section):
    data: tuple[str, ...] = ()
    endpoint: str | None = None
    update_endpoint: str | None = None
    graph: tuple[str, ...] = ()
    out: Path = Path("out")
    seed: int = Field(0, ge=0, lt=2**31)

    auth: Literal["digest", "basic", "bearer"] = "digest"
    user: str | None = None
    update_user: str | None = None
    password_file: Path | None = None
    update_password_file: Path | None = None
    endpoint_token_file: Path | None = None
    update_token_file: Path | None = None
    ca_file: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None

    engine: Literal["duckdb", "pydatalog"] = "duckdb"
    confirm_drop: bool = False
    publish_proofs: bool = False
    publish_predictions: bool = False

    model: tuple[str, ...] = ()
    sampler: tuple[str, ...] = ()
    epochs: int | None = Field(None, ge=1)
    compare_rules: Path | None = None
    cluster: str | None = None
    image: str = "egolink:gpu"

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, lt=2**16)

    @field_validator("data", "graph", "model", "sampler", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        values = [value] if isinstance(value, str | Path) else value
        return [str(each) for each in values] if isinstance(values, list | tuple) else values

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=self.model_fields_set & Options.model_fields.keys())

    def overridden_by(self, chosen: Mapping[str, Any], *, two_sources: bool = False) -> "Options":
        """Choosing files sets aside an endpoint that these options name, and the other way round, unless both count."""
        dropped = set()
        if chosen.get("endpoint") not in (None, self.endpoint):
            # One endpoint's deductions must never go to another's update URL.
            dropped.add("update_endpoint")
        if chosen.get("endpoint") and not two_sources:
            dropped.add("data")
        if chosen.get("data") and not two_sources:
            dropped |= {"endpoint", "update_endpoint", "graph"}
        kept = {name: value for name, value in self.given().items() if name not in dropped}
        return checked(Options, kept | dict(chosen), "options")

    def relative_to(self, folder: Path) -> "Options":
        paths = {name: folder / value for name, value in self.given().items() if isinstance(value, Path)}
        data = {"data": [str(DataArgument.parse(text).relative_to(folder)) for text in self.data]} if self.data else {}
        return Options.model_validate(self.given() | paths | data)


class DataArgument(Section):
    """`--data [NAME=]FILE`, where FILE may be a folder or a URL."""

    table: str | None
    location: str

    @classmethod
    def parse(cls, text: str) -> Self:
        table, equals, location = text.partition("=")
        if equals and table.isidentifier() and not Path(text).exists():
            return cls(table=table, location=location)
        return cls(table=None, location=text)

    @property
    def is_url(self) -> bool:
        return "://" in self.location

    def relative_to(self, folder: Path) -> Self:
        if self.is_url:
            return self
        return self.model_copy(update={"location": str((folder / Path(self.location).expanduser()).resolve())})

    def __str__(self) -> str:
        return f"{self.table}={self.location}" if self.table else self.location


def checked(kind: type[Checked], values: Mapping[str, Any], place: str) -> Checked:
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        raise InputError(_describe(error, place)) from None


def _describe(error: ValidationError, place: str) -> str:
    """One line for each fault. Values are left out, since one might be a password."""
    lines = []
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            secret = "password" in key or "token" in key
            cause = "secrets come only from a variable or a file" if secret else "no such setting"
        lines.append(f"{place}: {key}: {cause.rstrip('.')}." if key else f"{place}: {cause.rstrip('.')}.")
    return "\n".join(lines)
