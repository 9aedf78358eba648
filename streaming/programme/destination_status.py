"""What the console says of a destination. Every page asks here, so that no two disagree."""

from dataclasses import dataclass

from streaming.models import Channel, Destination, YouTubeLive

State = Destination.State
NO_KEY = "It has no stream key. Open it under Destinations, and give one, or say that it needs none."


@dataclass(frozen=True)
class Status:
    destination: Destination
    label: str
    style: str = ""  # of its badge
    detail: str = ""
    broadcast: YouTubeLive | None = None  # only while it is live


def of(destination: Destination, channel: Channel) -> Status:
    """“Live” needs both: YouTube has lately said so, and we are sending to it now."""
    if not (destination.enabled and channel.switched_on and channel.worker_is_running):
        return Status(destination, "Not sending")
    label = destination.get_state_display()
    if destination.state == State.SENDING and destination.lacks_a_key:
        return Status(destination, "Sending with no key", "held", NO_KEY)
    if destination.state in Destination.UNWELL or not destination.is_connected_youtube:
        return Status(destination, label, destination.state, detail_of(destination, channel))
    live = YouTubeLive.objects.first() or YouTubeLive()
    if not live.is_live:
        return Status(destination, "Not live yet", "held")
    if destination.state == State.SENDING and live.is_known_live:
        return Status(destination, "Live", State.SENDING, broadcast=live)
    return Status(destination, label, State.CONNECTING, "We cannot tell whether it is live.")


def detail_of(destination: Destination, channel: Channel) -> str:
    advice = _for_a_slow_uplink(channel) if destination.state == State.SLOW else ""
    return f"{destination.detail} {advice}".strip()


def _for_a_slow_uplink(channel: Channel) -> str:
    """Only a change that would send less than the channel does now."""
    if channel.sends_its_least:
        return "The channel cannot send less than it does, so it needs a faster internet connection."
    if channel.video_kbps:  # which is sent at any size
        return f"Choose a video bitrate below {channel.video_kbps} kbps on the Channel page."
    smaller = max(height for height in Channel.USUAL_KBPS if height < channel.height)
    return f"Choose {smaller}p, or a lower bitrate, on the Channel page."
