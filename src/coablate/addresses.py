"""Network addresses, and the checks on where a server may listen."""

import ipaddress
import socket
from typing import NamedTuple, Self

from coablate.errors import InputError, require


class Place(NamedTuple):
    """A host and a port."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str, option: str) -> Self:
        host, _, port = text.strip().rpartition(":")
        require(
            host and "/" not in host and port.isdecimal() and int(port) < 2**16,
            f"{option} {text}: give HOST:PORT, such as 127.0.0.1:50051.",
        )
        return cls(host.strip("[]"), int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def resolve(self) -> list[Self]:
        """The host's IP addresses. A service's name has none while no replica of it runs."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            return []
        hosts = sorted({str(address[0]) for *_, address in found})
        return [self._replace(host=host) for host in hosts]

    def cannot_listen(self) -> InputError:
        return InputError(
            f"Cannot listen on {self}. Choose a free port on an address of this machine."
        )

    def require_loopback(self, secret: str) -> None:
        """Refuse an address that other machines can reach, for a server without its secret."""
        if not (addresses := self.resolve()):
            raise self.cannot_listen()
        require(
            all(ipaddress.ip_address(place.host).is_loopback for place in addresses),
            f"Anyone who can reach {self} could use this server. Set {secret}, listen on "
            "127.0.0.1, or add --allow-unauthenticated.",
        )
