"""Whether torch can use this machine's NVIDIA card, and if not, why."""

import logging
from contextlib import suppress
from functools import cache

import pynvml

from clips.media.hardware import has_nvidia_driver

logger = logging.getLogger(__name__)

# The oldest driver that runs each major version of CUDA.
OLDEST_DRIVER = {"12": 525, "13": 580}


def has_cuda() -> bool:
    return has_nvidia_driver() and not problem()


@cache
def problem() -> str:
    """The cause and its remedy, for the user. Empty if the card works, or there is none."""
    # Importing torch costs seconds and hundreds of megabytes, so look for a driver first.
    if found := _cause() if has_nvidia_driver() else "":
        logger.warning("The GPU is not used. %s", found)
    return found


def _cause() -> str:
    import torch

    if torch.cuda.is_available():
        error = error_in_convolving_on("cuda")
        return error and f"torch cannot run on this card, which may be too old for it ({error})."
    if not torch.version.cuda:
        return "The installed torch is built for processors only. Install its CUDA build, from pytorch.org."
    driver, needed = _driver_version(), OLDEST_DRIVER.get(torch.version.cuda.partition(".")[0], 0)
    if driver and driver < needed:
        return (
            f"The NVIDIA driver is version {driver}, and the installed torch needs {needed} or newer. "
            "Update the driver, and restart the machine."
        )
    return "CUDA could not be started. Restart the machine, and check that `nvidia-smi` lists the card."


def _driver_version() -> int | None:
    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        return int(pynvml.nvmlSystemGetDriverVersion().partition(".")[0])
    return None


def error_in_convolving_on(device: str) -> str:
    """A card that is too old for this build of torch is listed, but then fails at every step."""
    import torch

    try:
        ones = torch.ones(1, 1, 3, 3, device=device)
        return "" if torch.nn.functional.conv2d(ones, ones).item() == 9 else "it gave a wrong answer"
    except torch.OutOfMemoryError:  # it is only busy
        return ""
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0] or type(error).__name__
