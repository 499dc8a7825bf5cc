"""What endpoint traffic and downloads have in common."""

import ipaddress
import ssl
from urllib.parse import urlsplit


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        # An @ after the host is usually a password with an unescaped / or #, whose start would pass for a port.
        stray_at = "@" in parts.path + parts.fragment and ":" in parts.netloc
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and not stray_at
    except ValueError:
        return False


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def failure_reason(error: BaseException) -> str:
    """The innermost cause in a few words. The outer messages quote the URL, which can hold a secret."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return error.verify_message.rstrip(".")
    if isinstance(error, ssl.SSLError):
        return (error.reason or "not usable").lower().replace("_", " ")
    if isinstance(error, TimeoutError):
        return "timed out"
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else "the connection broke off"
