"""Execute the notebooks in place, for committing. `make notebooks` runs this without the texts."""

import nbformat
from nbclient import NotebookClient

from helpers.kernels import WIDGETS
from helpers.paths import NOTEBOOKS

for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb")):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, record_timing=False)
    client.widget_registry = WIDGETS
    client.execute(cwd=NOTEBOOKS)
    # A saved control is dead without its kernel, so only the line that says how to start it is kept.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        outputs = [output for output in cell.get("outputs", []) if output.output_type != "stream"]
        for output in outputs:
            output.data.pop("application/vnd.jupyter.widget-view+json", None)
        if cell.cell_type == "code":
            cell.outputs = outputs  # without progress bars
    nbformat.write(notebook, path)
    print(path.name, flush=True)
