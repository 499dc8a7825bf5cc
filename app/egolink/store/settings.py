"""How to reach a SPARQL endpoint."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pydantic import ConfigDict, Field, SecretStr, field_validator, model_validator

from egolink.graph.wording import Section
from egolink.store.network import is_web_address


def public_url(url: str) -> str:
    """The URL without the parts that can hold a secret, for messages and records."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class Account(NamedTuple):
    user: str | None
    password: SecretStr | None
    token: SecretStr | None


class Connection(Section):
    """Updates use the query account unless they have their own. Credentials inside a URL move to their fields."""

    model_config = ConfigDict(hide_input_in_errors=True)

    url: str = Field(repr=False)
    update_url: str | None = Field(default=None, repr=False)
    auth: Literal["digest", "basic", "bearer"] = "digest"
    user: str | None = None
    password: SecretStr | None = None
    update_user: str | None = None
    update_password: SecretStr | None = None
    token: SecretStr | None = None
    update_token: SecretStr | None = None
    ca_file: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None

    @property
    def query_account(self) -> Account:
        return Account(self.user, self.password, self.token)

    @property
    def update_account(self) -> Account:
        own = Account(self.update_user, self.update_password, self.update_token)
        return own if any(own) else self.query_account

    @model_validator(mode="before")
    @classmethod
    def _take_credentials_out_of_urls(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = dict(given)
        for prefix in ("", "update_"):
            url = str(values.get(f"{prefix}url"))
            if is_web_address(url) and (parts := urlsplit(url)).username is not None:
                values[f"{prefix}url"] = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
                for key, value in (("user", parts.username), ("password", parts.password)):
                    values[prefix + key] = values.get(prefix + key) or (unquote(value) if value else None)
        return values

    @field_validator("url", "update_url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        if url is not None and not is_web_address(url):
            raise ValueError("must be a URL such as https://host:8890/sparql-auth")
        return url

    @model_validator(mode="after")
    def _credentials_are_whole(self) -> Self:
        for user, password, token in (self.query_account, self.update_account):
            if token and self.auth != "bearer":
                raise ValueError('a token needs auth = "bearer"')
            if self.auth == "bearer" and (user or password):
                raise ValueError('auth = "bearer" takes a token, not a user and password')
            if bool(user) != bool(password):
                raise ValueError(f'user "{user}" has no password' if user else "a password is set, but no user")
            if token and not (token.get_secret_value().isascii() and token.get_secret_value().isprintable()):
                raise ValueError("a token is one line of ASCII text")
        if self.auth == "bearer" and not self.update_account.token:
            raise ValueError('auth = "bearer" needs a token')
        if self.client_key and not self.client_cert:
            raise ValueError("client_key needs client_cert")
        return self
