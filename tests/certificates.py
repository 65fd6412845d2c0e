"""A campus's own CA, and the certificates that it gives."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_CA = x509.Name.from_rfc4514_string("CN=Campus CA")


def _builder(subject, key, days):
    ends = datetime.now(UTC) + timedelta(days=days, hours=1)
    times = {"not_valid_before": ends - timedelta(days=400), "not_valid_after": ends}
    return x509.CertificateBuilder(_CA, subject, key.public_key(), x509.random_serial_number(), **times)


def write_certificate(folder, *names, days=90):
    """Returns the site's settings for it. The CA's own is in ca.pem."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca = _builder(_CA, ca_key, 300).add_extension(x509.BasicConstraints(True, None), True)
    hosts = [x509.IPAddress(ip_address(name)) if name[-1].isdigit() else x509.DNSName(name) for name in names]
    own = _builder(x509.Name.from_rfc4514_string("CN=cluster"), key, days)
    own = own.add_extension(x509.SubjectAlternativeName(hosts), False)
    ca_pem, own_pem = (builder.sign(ca_key, hashes.SHA256()).public_bytes(Encoding.PEM) for builder in (ca, own))
    (folder / "ca.pem").write_bytes(ca_pem)
    (folder / "chain.pem").write_bytes(own_pem + ca_pem)
    (folder / "key.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return {"chain": "chain.pem", "key": "key.pem"}
