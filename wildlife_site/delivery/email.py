"""Sends notifications through the user's own mail server."""

import smtplib
import ssl

from django.core.mail import EmailMessage, get_connection

from clips.errors import in_words
from wildlife_site.delivery.models import Email
from wildlife_site.delivery.notification_texts import Note
from wildlife_site.delivery.notifications import NotificationSender
from wildlife_site.delivery.sender import TIMEOUT_S, Undelivered

# The first that matches is the reason. A server's own words are not repeated, as they may hold the login.
REASONS = {
    smtplib.SMTPAuthenticationError: (
        "The mail server refuses the user name or password. Many want a special “app password”."
    ),
    smtplib.SMTPSenderRefused: "The mail server will not send from that address, or wants a password first.",
    smtplib.SMTPRecipientsRefused: "The mail server will not send to that address.",
    smtplib.SMTPNotSupportedError: "The mail server does not offer that security, or takes no password.",
    ssl.SSLCertVerificationError: "The mail server's certificate is not trusted. Check the server's name.",
    ssl.SSLError: "No secure connection could be made. Check the security and the port.",
    smtplib.SMTPServerDisconnected: "The mail server did not answer. Check the security and the port.",
    smtplib.SMTPException: "The mail server refused the message.",
    UnicodeError: "The server's name, the user name or the password has a letter that cannot be sent.",
}


class EmailSender(NotificationSender):
    def _notify(self, note: Note) -> None:
        row = self.row
        server = get_connection(
            "django.core.mail.backends.smtp.EmailBackend",
            host=row.address,
            port=row.port or Email.USUAL_PORTS[row.security],
            username=row.username,
            password=row.password,
            use_tls=row.security == Email.Security.STARTTLS,
            use_ssl=row.security == Email.Security.TLS,
            timeout=TIMEOUT_S,
        )
        sender = row.sender or (row.username if "@" in row.username else row.recipient)
        subject = " ".join(note.title.split())
        message = EmailMessage(subject, note.body, sender, [row.recipient], connection=server)
        if note.jpeg:
            message.attach("snapshot.jpg", note.jpeg, "image/jpeg")
        try:
            message.send()
        except (OSError, UnicodeError) as error:
            reasons = (reason for kind, reason in REASONS.items() if isinstance(error, kind))
            unreachable = f"The mail server cannot be reached. {in_words(error)}"
            raise Undelivered(next(reasons, unreachable)) from None
