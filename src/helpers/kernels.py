"""Execute notebooks with papermill, each in a kernel of its own."""

import os
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import joblib
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.output_widget import OutputWidget
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager

_LONGEST_SOCKET_FOLDER = 90  # bytes: a socket's whole path may have about 100
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class _ListeningOutput(OutputWidget):
    """Keeps what an Output widget shows, without echoing it to the kernel.

    nbclient sends its echo on the socket where it awaits the cell's reply. If the two cross, the send uses up
    ZeroMQ's one signal that the reply has come, and the wait never ends.
    """

    def sync_state(self) -> None:
        pass


WIDGETS = {"@jupyter-widgets/output": {"OutputModel": _ListeningOutput}}


def execute_together(jobs: dict[Path, NotebookNode]) -> Generator[tuple[Path, float, str], None, None]:
    """Execute two at a time, and yield the path, seconds and error of each. Closing this stops the rest."""
    cores = joblib.cpu_count()
    workers = min(2, cores, len(jobs))
    threads = os.environ.get("OMP_NUM_THREADS") or str(cores // workers)
    # The safe path keeps a file in the user's folder from being imported in place of a library.
    env = dict.fromkeys(_THREAD_LIMITS, threads) | {"PYTHONSAFEPATH": "1"} | dict(os.environ)
    kernels: list[Any] = []
    with ThreadPoolExecutor(workers) as pool:
        futures = {pool.submit(_execute, notebook, env, kernels): path for path, notebook in jobs.items()}
        try:
            for future in as_completed(futures):
                yield futures[future], *future.result()
        finally:
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.1).not_done:
                while kernels:
                    kernels.pop().kill()


def _manager(private: str) -> Any:
    """The manager of a kernel that is reached through socket files in a `private` folder, or else by TCP.

    TCP ports are chosen before the kernel binds them, and now and then another socket takes one first.
    """
    fits = os.name == "posix" and len(os.fsencode(private)) < _LONGEST_SOCKET_FOLDER
    return AsyncKernelManager(
        kernel_name="python3",
        # With no folder to search for kernels, "python3" can only mean this interpreter.
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        transport_encryption="auto",
        **({"transport": "ipc", "ip": str(Path(private, "k"))} if fits else {}),
    )


def _execute(
    notebook: NotebookNode, env: dict[str, str], kernels: list[Any], retries: int = 2
) -> tuple[float, str]:
    """Execute in place, in the caller's folder. Return the seconds taken and the first error, if any."""
    began = time.monotonic()
    notebook.metadata.pop("widgets", None)
    record = NotebookExecutionManager(notebook, progress_bar=False)
    record.notebook_start()
    # A kernel sometimes logs errors during a normal shutdown, so its log is read only if it dies.
    with TemporaryDirectory() as private, TemporaryFile("w+", encoding="utf-8", errors="replace") as console:
        kernel = _manager(private)
        client = PapermillNotebookClient(record, km=kernel, startup_timeout=120, iopub_timeout=60)
        client.widget_registry = WIDGETS
        client.on_notebook_start = lambda notebook: kernels.append(kernel.provisioner.process)
        try:
            client.execute(env=env, cleanup_kc=True, stdout=console, stderr=console)
        except RuntimeError as error:
            if retries and not client.code_cells_executed:
                return _execute(notebook, env, kernels, retries - 1)  # it never started
            console.seek(0)
            return 0, f"{error}. {console.read()[-300:].strip() or 'It may have run out of memory.'}"
        finally:
            record.notebook_complete()
    # papermill carries on after an error that an Output widget has caught.
    holders = [*notebook.cells, *client.widget_state.values()]
    errors = (
        item for holder in holders for item in holder.get("outputs", []) if item["output_type"] == "error"
    )
    messages = (f"{error['ename']}: {error['evalue']}".removeprefix("Refusal: ") for error in errors)
    return time.monotonic() - began, next(messages, "")
