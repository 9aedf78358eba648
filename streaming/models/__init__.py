from streaming.models.airings import Airing, AirRequest, BroadcastCopy
from streaming.models.channel import REPORT_EVERY, Channel
from streaming.models.compilations import Compilation, CompilationJob, CompiledClip
from streaming.models.destinations import Destination, StreamSession, validate_rtmp_url

__all__ = [
    "REPORT_EVERY",
    "AirRequest",
    "Airing",
    "BroadcastCopy",
    "Channel",
    "Compilation",
    "CompilationJob",
    "CompiledClip",
    "Destination",
    "StreamSession",
    "validate_rtmp_url",
]
