"""Controls an AXIS camera through VAPIX: param.cgi, opticscontrol.cgi and jpg/image.cgi."""

import json
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from xml.etree import ElementTree

import httpx

from clips.errors import Outage
from clips.models import Feed
from clips.sources import certificates

SENSOR = "ImageSource.I0.Sensor."
# Only these are ever shown or set. The camera says which it has, and what values they take.
KNOWN = {
    "Exposure": {
        f"{SENSOR}Exposure": "Mode",
        f"{SENSOR}ExposureValue": "Level",
        f"{SENSOR}ExposurePriority": "Priority",
        f"{SENSOR}ExposureWindow": "Zone",
        f"{SENSOR}MaxExposureTime": "Slowest shutter",
        f"{SENSOR}MaxGain": "Highest gain",
        f"{SENSOR}BacklightCompensation": "Backlight compensation",
        f"{SENSOR}WDR": "Wide dynamic range",
    },
    "White balance": {f"{SENSOR}WhiteBalance": "Light"},
    "Image": {
        f"{SENSOR}Brightness": "Brightness",
        f"{SENSOR}Contrast": "Contrast",
        f"{SENSOR}LocalContrast": "Local contrast",
        f"{SENSOR}ColorLevel": "Saturation",
        f"{SENSOR}Sharpness": "Sharpness",
        f"{SENSOR}Defog": "Defog",
    },
    "Day and night": {
        "ImageSource.I0.DayNight.IrCutFilter": "IR-cut filter",
        "ImageSource.I0.DayNight.ShiftLevel": "Darkness at which it switches",
    },
}
TIMEOUT_S, AUTOFOCUS_TIMEOUT_S = 5, 45
LARGEST_REPLY = 20 * 10**6
REFUSED = "The camera refuses the user name or password, or that user may not do this."


class AxisError(Outage):
    """Its message is shown to the operator, and never holds the password."""


class NotOffered(AxisError):
    """This model of camera lacks the feature."""


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    value: str
    choices: dict[str, str]  # empty for a number
    least: int | None = None
    most: int | None = None

    def accepts(self, value: str) -> bool:
        if self.choices:
            return value in self.choices
        if not (value.isascii() and value.removeprefix("-").isdecimal() and len(value) < 12):
            return False
        number = int(value)
        return (self.least is None or self.least <= number) and (self.most is None or number <= self.most)


@dataclass(frozen=True)
class Lens:
    id: str
    position: float  # from 0, near, to 1, far


class Axis:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def snapshot(self) -> bytes:
        picture = self._request("GET", "jpg/image.cgi")
        if not picture.startswith(b"\xff\xd8"):
            raise AxisError("The camera sent no picture.")
        return picture

    def controls(self) -> dict[str, list[Control]]:
        """By group, without those that this camera lacks or does not let us set."""
        asked = {"action": "listdefinitions", "listformat": "xmlschema", "group": "ImageSource.I0"}
        try:
            found = dict(_parameters(ElementTree.fromstring(self._param_cgi(asked))))
        except (ElementTree.ParseError, LookupError, ValueError):
            raise AxisError("The answer is not an AXIS camera's list of settings.") from None
        groups: dict[str, list[Control]] = {}
        for group, labels in KNOWN.items():
            for name, label in labels.items():
                if name in found and (control := _control(name, label, found[name])):
                    groups.setdefault(group, []).append(control)
        return groups

    def set(self, name: str, value: str) -> Control:
        offered = {control.name: control for group in self.controls().values() for control in group}
        if not (control := offered.get(name)):
            raise AxisError("This camera has no such control.")
        if not control.accepts(value):
            raise AxisError(f"{control.label} does not take that value.")
        if self._param_cgi({"action": "update", name: value}).strip() != b"OK":
            raise AxisError("The camera did not confirm the change.")
        return control

    def lens(self) -> Lens | None:
        """None unless it can be focused from here."""
        with suppress(NotOffered, LookupError, TypeError, ValueError):
            optics = self._optics("getCapabilities")["optics"]
            can_focus = [optic["opticsId"] for optic in optics if "focus" in optic["capabilities"]]
            for optic in self._optics("getOptics")["optics"] if can_focus else []:
                if optic["opticsId"] in can_focus:
                    return Lens(optic["opticsId"], float(optic["focusPosition"]))
        return None

    def focus(self, position: float | None) -> None:
        """With no position, the camera finds one."""
        if not (lens := self.lens()):
            raise AxisError("This camera's lens cannot be focused from here.")
        if position is None:
            self._optics("performAutofocus", {"opticsId": lens.id}, AUTOFOCUS_TIMEOUT_S)
        else:
            self._optics("setFocus", {"opticsId": lens.id, "position": position})

    def _param_cgi(self, arguments: Mapping[str, str]) -> bytes:
        reply = self._request("GET", "param.cgi", params=arguments)
        if reply.lstrip().startswith(b"#"):  # an error, though it comes with 200
            raise AxisError(f"The camera says: {reply[:300].decode('latin-1').strip().lstrip('# ')}")
        return reply

    def _optics(self, method: str, lens: dict[str, Any] | None = None, timeout_s: float = TIMEOUT_S) -> Any:
        asked = {"apiVersion": "1.0", "method": method} | ({"params": {"optics": [lens]}} if lens else {})
        try:
            reply = json.loads(self._request("POST", "opticscontrol.cgi", json=asked, timeout=timeout_s))
            if "error" in reply:  # also with 200
                raise (AxisError if lens else NotOffered)(f"The camera says: {reply['error']['message']}")
            return reply.get("data")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise NotOffered("The camera's answer cannot be read.") from None

    def _request(self, method: str, script: str, **options: Any) -> bytes:
        feed, reply = self._feed, bytearray()
        url, tracing = f"{feed.axis_address}/axis-cgi/{script}", {"trace": self._check_certificate}
        try:
            # No authority has signed a camera's certificate, so `_check_certificate` is the check.
            client = httpx.Client(auth=_Login(feed), timeout=TIMEOUT_S, trust_env=False, verify=False)
            with client, client.stream(method, url, extensions=tracing, **options) as response:
                if response.status_code in (401, 403):
                    raise AxisError(REFUSED)
                if response.status_code == 404:
                    raise NotOffered(f"There is no {script} at this address. Is it an AXIS camera?")
                if response.status_code != 200:
                    raise AxisError(f"The camera answered with status {response.status_code}.")
                for chunk in response.iter_bytes():
                    reply += chunk
                    if len(reply) > LARGEST_REPLY:
                        raise AxisError("The camera's answer is too large.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise AxisError(f"The camera at {feed.host} does not answer ({type(error).__name__}).") from None
        return bytes(reply)

    def _check_certificate(self, event: str, details: dict[str, Any]) -> None:
        """httpx calls this at each step, and so before it sends anything on a new connection."""
        if event == "connection.start_tls.complete":
            connection = details["return_value"]
            certificate = connection.get_extra_info("ssl_object").getpeercert(True)
            try:
                certificates.check(self._feed, self._feed.axis_address, certificate)
            except BaseException:
                connection.close()
                raise


class _Login(httpx.DigestAuth):
    """Newer firmware asks for Basic over HTTPS. That gives the password itself, so it never goes by HTTP."""

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed.username, feed.password)
        self._basic = httpx.BasicAuth(feed.username, feed.password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        digest = super().auth_flow(request)
        response = yield next(digest)
        with suppress(StopIteration):
            response = yield digest.send(response)
        challenges = response.headers.get("WWW-Authenticate", "").lower()
        if response.status_code == 401 and request.url.scheme == "https" and "basic" in challenges:
            yield from self._basic.auth_flow(request)


def _parameters(group: ElementTree.Element, prefix: str = "") -> Iterator[tuple[str, ElementTree.Element]]:
    for parameter in group.findall("{*}parameter"):
        yield f"{prefix}{parameter.get('name')}".removeprefix("root."), parameter
    for subgroup in group.findall("{*}group"):
        yield from _parameters(subgroup, f"{prefix}{subgroup.get('name')}.")


def _control(name: str, label: str, parameter: ElementTree.Element) -> Control | None:
    kind = parameter.find("{*}type")
    if kind is None or "true" in (kind.get("readonly"), kind.get("const")):
        return None
    control = partial(Control, name, label, parameter.get("value", ""))
    if entries := kind.findall("{*}enum/{*}entry"):
        return control({(text := entry.get("value", "")): entry.get("niceValue", text) for entry in entries})
    if (switch := kind.find("{*}bool")) is not None:
        return control({text: text for text in (switch.get("true", "yes"), switch.get("false", "no"))})
    if (number := kind.find("{*}int")) is not None:
        limits = number.get("min", ""), number.get("max", "")
        return control({}, *(int(text) if text.lstrip("-").isdecimal() else None for text in limits))
    return None
