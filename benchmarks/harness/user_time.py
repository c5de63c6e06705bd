"""A process's time in user space, sampled more finely than the kernel's clock tick does it."""

import ctypes
import mmap
import os
import platform
import struct
from contextlib import ExitStack

from .process import Failure

# Each sample interrupts the process, which is dear under a hypervisor, so they cannot be many more.
PERIOD_NS = 400_000

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_EXCLUDE_KERNEL = 1 << 5
_DATA_HEAD = 1024  # Where a buffer's first page says how many bytes have been written.
_SAMPLE_BYTES = 8  # A header alone.


class UserTime(ExitStack):
    """Samples the threads that the process has now, until the end of its `with` block."""

    def __init__(self, pid: int):
        super().__init__()
        self._buffers = [self._sample(int(thread)) for thread in os.listdir(f"/proc/{pid}/task")]

    def _sample(self, thread: int) -> mmap.mmap:
        # A `perf_event_attr` of the first version, for the software event `cpu-clock`.
        event = struct.pack("IIQQQQQ16x", 1, 64, 0, PERIOD_NS, 0, 0, _EXCLUDE_KERNEL)
        arguments = map(ctypes.c_long, (thread, -1, -1, 0))
        libc = ctypes.CDLL(None, use_errno=True)
        descriptor = libc.syscall(_PERF_EVENT_OPEN[platform.machine()], event, *arguments)
        if descriptor < 0:
            cause = os.strerror(ctypes.get_errno())
            raise Failure(f"cannot sample ({cause}): set the sysctl kernel.perf_event_paranoid to 2")
        self.callback(os.close, descriptor)
        # Mapped for reading only, the buffer wraps round and goes on counting.
        return self.enter_context(mmap.mmap(descriptor, 2 * mmap.PAGESIZE, prot=mmap.PROT_READ))

    def seconds(self) -> float:
        written = sum(struct.unpack_from("Q", buffer, _DATA_HEAD)[0] for buffer in self._buffers)
        return written / _SAMPLE_BYTES * PERIOD_NS / 1e9
