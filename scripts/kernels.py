"""Run a notebook in a Jupyter kernel of its own, without waiting for the kernel's imports.

On Linux each kernel is forked from one process that has imported the libraries and done nothing
else. That saves over a second a notebook. Elsewhere kernels start in the usual way.
"""

import asyncio
import multiprocessing
import os
import sys
import threading
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner
from nbclient import NotebookClient
from nbformat import NotebookNode

IMPORTED_ONCE = [
    "ipykernel.kernelapp",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.pyplot",
    "nbclient",
    "numba.cpython.unicode",
    "numba.np.arraymath",
    "pandas.io.formats.style",
    "seaborn",
    "sklearn.ensemble",
    "tellapart",
]
ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OMP_WAIT_POLICY": "passive",  # or scikit-learn's idle threads spin on another notebook's core
    "OPENBLAS_NUM_THREADS": "1",  # the cores are already shared out among the notebooks
    "PYTHONHASHSEED": "0",
    "TELLAPART_OFFLINE": "1",  # the build makes the one attempt at a download itself
    "TQDM_DISABLE": "1",
}
# Whichever notebook first needs the compiled loops would print a notice into its page.
NO_NOTICE = "__import__('logging').getLogger('tellapart.compiling').disabled = True"


def serve(arguments: list[str], folder: str) -> None:
    """Be a kernel in ``folder``, for no longer than the build lives."""
    from ipykernel.kernelapp import IPKernelApp
    from tqdm import tqdm

    def follow_the_build() -> None:
        if build := multiprocessing.parent_process():
            build.join()
            os._exit(1)

    threading.Thread(target=follow_the_build, daemon=True).start()
    multiprocessing.set_start_method(None, force=True)  # as in any new process
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed kernel would leak
    os.chdir(folder)
    IPKernelApp.launch_instance(arguments, parent_handle=os.getppid())  # no banner, with a parent


class Forker(LocalProvisioner):
    """Forks a kernel, and stands in for the ``Popen`` through which Jupyter would watch it."""

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(IMPORTED_ONCE)
        self.child = context.Process(target=serve, args=(cmd[cmd.index("-f") :], options["cwd"]))
        self.child.start()
        return self.connection_info

    @property
    def has_process(self) -> bool:
        return hasattr(self, "child") and self.child.is_alive()

    async def poll(self) -> int | None:
        return self.child.exitcode

    async def wait(self) -> int | None:
        self.child.join()
        return self.child.exitcode

    async def kill(self, restart: bool = False) -> None:
        self.child.kill()


def run(notebook: NotebookNode) -> None:
    """Run a notebook alone in an empty folder, and fill in its outputs."""
    os.environ.update(ENVIRONMENT)
    manager = AsyncKernelManager(transport_encryption="auto")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, TemporaryDirectory() as sockets:
        if sys.platform == "linux":
            # A port that Jupyter finds free may be taken by another notebook before it is bound.
            manager.transport, manager.ip = "ipc", os.path.join(sockets, "kernel")
            manager.provisioner = Forker(parent=manager, kernel_spec=manager.kernel_spec)
        client = NotebookClient(notebook, manager, timeout=1800, record_timing=False)
        client.extra_arguments = [f"--IPKernelApp.code_to_run={NO_NOTICE}"]
        client.shutdown_kernel = "immediate"
        asyncio.run(client.async_execute(cwd=folder, cleanup_kc=True))  # and closes its loop
