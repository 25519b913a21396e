"""A self-signed certificate, for use when the user supplies none."""

import datetime
import logging
import ssl
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from anthropometry.io.atomic import replace_atomically

_VALID_DAYS = 90
_MIN_REMAINING_DAYS = 7  # so that it does not expire during a collection

log = logging.getLogger(__name__)


def ensure_certificate(path: Path, hosts: Sequence[str]) -> str:
    """Ensure that `path` has a certificate and key for `hosts`; return its SHA-256 fingerprint.

    A valid existing certificate is reused, so that phones do not warn again.
    """
    names = x509.SubjectAlternativeName(map(_to_general_name, hosts))
    if not _is_reusable(path, names):
        if path.exists():
            log.warning(
                "%s is damaged, about to expire or for another address, and is being replaced. "
                "Any QR sheet that was printed shows the old fingerprint.",
                path,
            )
        _write_certificate(path, names)
    return _load_certificate(path).fingerprint(hashes.SHA256()).hex(":").upper()


def _load_certificate(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())


def _is_reusable(path: Path, names: x509.SubjectAlternativeName) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path)  # also validates the key
        certificate = _load_certificate(path)
        covered = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except OSError, ValueError, x509.ExtensionNotFound:
        return False
    remaining = certificate.not_valid_after_utc - datetime.datetime.now(datetime.UTC)
    return set(names) <= set(covered) and remaining.days >= _MIN_REMAINING_DAYS


def _write_certificate(path: Path, names: x509.SubjectAlternativeName) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "anthropometry")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - day)
        .not_valid_after(now + _VALID_DAYS * day)
        .add_extension(names, critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)  # for iOS
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    key_pem = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with replace_atomically(path, private=True) as temporary_path:
        temporary_path.write_bytes(certificate.public_bytes(pem) + key_pem)


def _to_general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
