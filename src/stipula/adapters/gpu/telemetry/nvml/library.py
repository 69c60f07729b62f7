"""Starts NVML, and puts its failures into words."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

from stipula.errors import MissingExtraError, StipulaError

_CAUSES = {
    "NVMLError_LibraryNotFound": "no NVIDIA driver is installed, or this container was started "
    "without its GPUs. The csv and synthetic backends need no GPU",
    "NVMLError_DriverNotLoaded": "the NVIDIA driver is not loaded",
    "NVMLError_LibRmVersionMismatch": "the NVIDIA driver and its library differ in version, "
    "as after an upgrade; a reboot usually mends that",
    "NVMLError_GpuIsLost": "the GPU is lost: it has fallen off the bus or stopped answering",
    "NVMLError_GpuNotFound": "the GPU is no longer there",
    "NVMLError_ResetRequired": "the GPU needs a reset",
    "NVMLError_NoPermission": "this user has no permission to open it",
}


@contextmanager
def open_library() -> Iterator[ModuleType]:
    """Yield the `pynvml` module, with NVML running."""
    try:
        import pynvml
    except ImportError as error:
        raise MissingExtraError("The nvml backend", "gpu") from error
    with explain_failure(pynvml, "NVML cannot start"):
        pynvml.nvmlInit()
    try:
        yield pynvml
    finally:
        # A failed shutdown must not hide the failure that brought us here.
        with suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()


@contextmanager
def explain_failure(nvml: ModuleType, what: str) -> Iterator[None]:
    """Turn an error of NVML into a StipulaError that begins with `what` and names the cause."""
    try:
        yield
    except nvml.NVMLError as error:
        cause = _CAUSES.get(type(error).__name__, f"NVML reports {error}")
        raise StipulaError(f"{what}: {cause}") from error
