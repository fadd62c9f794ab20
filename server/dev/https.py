"""HTTPS in front of the development server, for phones: browsers give WebGPU to plain HTTP only on the loopback.

It relays bytes to the plain port, because a room takes over its socket from the web server, and TLS cannot follow.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, ip_address
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ..keys import write_secret
from ..operations.endpoint import Address, cannot_listen, reachable

LIFETIME = timedelta(days=365)
MARGIN = timedelta(days=7)  # For a phone's clock to be behind, and for a server to be left running.
CHUNK_BYTES = 64 * 1024


@asynccontextmanager
async def serving_https(address: Address, certificate: Path, plain: Address) -> AsyncIterator[list[Address]]:
    """Gives the addresses at which a phone may find it, the likeliest first."""
    hosts = [address[0]] if reachable(address[0]) == address[0] else own_addresses()
    async with relay(address, keep_certificate(certificate, hosts), plain) as port:
        yield [(host, port) for host in hosts]


def own_addresses() -> list[str]:
    """This machine's IPv4 addresses, those of a home network first and the loopback last."""
    found = {IPv4Address(each.ip) for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4}
    usable = (address for address in found if not address.is_link_local)
    # Containers and virtual machines mostly take theirs from 172.16.0.0/12.
    order = sorted(usable, key=lambda each: (each.is_loopback, each.packed[0] != 192, each.packed[0] == 172, each))
    return list(map(str, order))


def keep_certificate(path: Path, hosts: list[str]) -> ssl.SSLContext:
    """It signs one itself, and keeps it while it covers `hosts`, so that a phone's exception for it lasts."""
    names, now = {_name_of(host) for host in ("localhost", *hosts)}, datetime.now(UTC)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with suppress(OSError, ValueError, x509.ExtensionNotFound):
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if names <= set(covered) and now + MARGIN < kept.not_valid_after_utc:
            context.load_cert_chain(path)
            return context
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "wayfare dev")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - MARGIN)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_secret(path, certificate.public_bytes(pem) + private)
    context.load_cert_chain(path)
    return context


@asynccontextmanager
async def relay(address: Address, context: ssl.SSLContext, plain: Address) -> AsyncIterator[int]:
    """Listens at `address` for as long as it is entered, and gives its port."""
    writers: set[asyncio.StreamWriter] = set()

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers.add(writer)
        with suppress(OSError):
            while (data := await reader.read(CHUNK_BYTES)) and not writer.is_closing():
                writer.write(data)
                await writer.drain()
        writers.remove(writer)
        writer.close()

    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):  # Nothing awaits this task, so its end must be a quiet one.
            answers, onward = await asyncio.open_connection(*plain)
            await asyncio.gather(carry(reader, onward), carry(answers, writer))
        writer.close()

    try:
        server = await asyncio.start_server(join, *address, ssl=context)
    except OSError as error:
        raise cannot_listen(address, error) from error
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()


def _name_of(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
