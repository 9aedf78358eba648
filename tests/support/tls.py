import ssl
import subprocess


def self_signed(folder, name="certificate"):
    """A server's context for `localhost`, and the path of its certificate."""
    certificate, secret = folder / f"{name}.pem", folder / f"{name}.key"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", secret]
    subprocess.run(
        ["openssl", "req", "-x509", *subject, *key, "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, secret)
    return context, certificate
