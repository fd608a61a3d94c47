"""Execute the notebooks for each corpus, and publish their figures once all have succeeded."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from helpers.corpus import Corpus, corpus_path, load_corpus
from helpers.kernels import execute_together
from helpers.messages import Refusal, log, unknown
from helpers.paths import NOTEBOOKS, replacing

INSTALLED = NOTEBOOKS.parent == Path(__file__).resolve().parent
_LEDGER = ".portrayal.json"  # what we last wrote in a folder, to tell our files from the user's edits
_TRUTH = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)


def prepare(corpus: Corpus, parameters: dict[str, Any]) -> list[str]:
    """Encode once, with a progress bar, before the kernels start. Return the books that could not be read."""
    from helpers.study import open_study

    asked = {name: parameters[name] for name in ("model", "scheduler") if name in parameters}
    return (
        sorted(set(corpus.cast["book"]) - set(open_study(corpus, **asked).features().keys)) if asked else []
    )


def run(
    corpora: Iterable[Path | str] = ("paper", "american"),
    out: Path | str = ".",
    only: Iterable[str | int] | str | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> dict[str, list[Path]]:
    """Execute the notebooks into out/runs/<corpus>; return the files published in out/figures/<corpus>."""
    out, given = Path(out).expanduser().resolve(), dict(parameters or {})
    notebooks = {path.name: _read(_version(path, out)) for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))}
    settings = _settings(notebooks, given)
    chosen = _choose(list(notebooks), only)
    for name in given:
        if not any(name in settings[notebook] for notebook in chosen):
            log.warning("The parameter '%s' has no effect on the notebooks chosen.", name)
    columns = next((values["columns"] for values in settings.values() if "columns" in values), None)
    sources = _load([corpora] if isinstance(corpora, str | Path) else corpora, columns)
    if INSTALLED:
        _hand_over(out / "notebooks")
    with ExitStack() as cleanup:
        staged, left_out = {}, []
        for source, corpus in sources.items():
            folder = out / "runs" / corpus.name
            folder.mkdir(parents=True, exist_ok=True)
            staging = staged[corpus.name] = Path(
                cleanup.enter_context(TemporaryDirectory(".part", dir=folder))
            )
            jobs: dict[Path, NotebookNode] = {}
            shared: dict[str, Any] = {}
            for name in chosen:
                if (
                    corpus.rows is not None
                    and notebooks[name].metadata.get("portrayal", {}).get("needs") == "books"
                ):
                    _say(f"{corpus.name}: {name} skipped, since it needs whole books")
                    continue
                shared |= settings[name]
                values = {key: value for key, value in settings[name].items() if key in given}
                values |= {"corpus": corpus.name if corpus.shipped else str(source), "figures": str(staging)}
                copy = nbformat.from_dict(notebooks[name])
                jobs[folder / name] = parameterize_notebook(
                    copy, values, kernel_name="python3", language="python"
                )
            if jobs:
                left_out += prepare(corpus, shared)
                _execute_all(jobs)
        if left_out:
            log.warning("Left out, for the reasons given above: %s", ", ".join(left_out))
        return {name: _publish(staging, out / "figures" / name) for name, staging in staged.items()}


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _load(corpora: Iterable[Path | str], columns: dict[str, str] | None) -> dict[Path, Corpus]:
    loaded: dict[Path, Corpus] = {}
    for source in dict.fromkeys(map(corpus_path, corpora)):
        corpus = load_corpus(source, columns)
        for other, earlier in loaded.items():
            if earlier.name.casefold() == corpus.name.casefold():
                raise Refusal(f"{other} and {source} would both write figures/{corpus.name}. Rename one.")
        loaded[source] = corpus
    return loaded


def _choose(names: list[str], only: Iterable[str | int] | str | None) -> list[str]:
    """The notebooks asked for, by number or by name."""
    asked = only.split(",") if isinstance(only, str) else only or names
    wanted = {str(item).strip().split("_")[0].zfill(2) for item in asked if str(item).strip()}
    numbers = {name: name.split("_")[0] for name in names}
    if strange := sorted(wanted - set(numbers.values())):
        raise unknown("notebook", strange[0], numbers.values())
    return [name for name in names if not wanted or numbers[name] in wanted]


def _read(path: Path) -> NotebookNode:
    try:
        return load_notebook_node(str(path))
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise Refusal(f"{path} is not a readable notebook. Mend it, or move it away.") from error


def _settings(notebooks: dict[str, NotebookNode], given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For each notebook, the parameters that it declares, with the given values in place of its defaults."""
    declared = {name: _defaults(name, notebook) for name, notebook in notebooks.items()}
    known = sorted({key for defaults in declared.values() for key in defaults})
    for key in given:
        if key in ("corpus", "figures"):
            raise Refusal(f"The parameter '{key}' is set by the run. Use: portrayal run CORPUS --out FOLDER")
        if key not in known:
            raise unknown("parameter", key, known)
    return {
        name: {
            key: _convert(key, given[key], value) if key in given else value for key, value in values.items()
        }
        for name, values in declared.items()
    }


def _defaults(name: str, notebook: NotebookNode) -> dict[str, Any]:
    try:
        (source,) = (cell.source for cell in notebook.cells if "parameters" in cell.metadata.tags)
        values = {
            ast.unparse(line.targets[0] if isinstance(line, ast.Assign) else line.target): ast.literal_eval(
                line.value
            )
            for line in ast.parse(source).body
            if isinstance(line, ast.Assign | ast.AnnAssign) and line.value
        }
    except (ValueError, SyntaxError) as error:
        raise Refusal(
            f"{name} needs one cell tagged 'parameters', of plain values such as seed = 0."
        ) from error
    return {key: value for key, value in values.items() if key not in ("corpus", "figures")}


def _convert(name: str, value: Any, default: Any) -> Any:
    """A value as typed at the command line, in the type of the notebook's default."""
    kinds: dict[type, tuple[Any, str]] = {
        bool: (lambda text: _TRUTH[text.strip().lower()], "true or false"),
        int: (int, "a whole number"),
        float: (float, "a number"),
        dict: (ast.literal_eval, "a dictionary, such as {'text': 'Excerpt'}"),
        list: (ast.literal_eval, "a list, such as [1, 2]"),
    }
    if type(default) not in kinds:
        return str(value) if isinstance(value, Path) else value
    parse, wanted = kinds[type(default)]
    try:
        if type(converted := parse(str(value))) is type(default):
            return converted
    except (KeyError, ValueError, TypeError, SyntaxError):
        pass
    raise Refusal(f"The parameter '{name}' must be {wanted}, not '{value}'.")


def _execute_all(jobs: dict[Path, NotebookNode]) -> None:
    with closing(execute_together(jobs)) as finished:
        for path, seconds, error in finished:
            _keep_copy(jobs[path], path)
            if error:
                raise Refusal(
                    f"{path.name} failed on {path.parent.name}: {' '.join(error.split())[:500]}\n"
                    f"No figure was changed. The executed copy is {path}"
                )
            _say(f"{path.parent.name}: {path.name} done in {seconds:.0f} s")


def _publish(staging: Path, folder: Path) -> list[Path]:
    files = {
        folder / file.relative_to(staging): file for file in sorted(staging.rglob("*")) if file.is_file()
    }
    with ExitStack() as together:  # nothing is replaced until every file has been copied
        for path, file in files.items():
            together.enter_context(replacing(path)).write_bytes(file.read_bytes())
    return list(files)


def _version(shipped: Path, out: Path) -> Path:
    """The user's edited copy of an installed notebook, or else ours."""
    copy = out / "notebooks" / shipped.name
    return copy if INSTALLED and _edited(copy) and copy.read_bytes() != shipped.read_bytes() else shipped


def _hand_over(folder: Path) -> None:
    for shipped in sorted(NOTEBOOKS.glob("*.ipynb")):
        if _version(shipped, folder.parent) == shipped:
            _write(folder / shipped.name, shipped.read_bytes())
        else:
            _say(f"Using your {folder / shipped.name}. Delete it to return to the original.")


def _keep_copy(notebook: NotebookNode, path: Path) -> None:
    if _edited(path):
        aside = next(
            other for n in count(1) if not (other := path.with_stem(f"{path.stem}-edited-{n}")).exists()
        )
        path.rename(aside)
        log.warning("%s was changed after the last run, so it is kept as %s.", path, aside.name)
    _write(path, nbformat.writes(notebook).encode("utf-8"))


def _ledger(folder: Path) -> dict[str, str]:
    try:
        return json.loads((folder / _LEDGER).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}  # every file then counts as the user's


def _edited(path: Path) -> bool:
    return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() != _ledger(path.parent).get(
        path.name
    )


def _write(path: Path, data: bytes) -> None:
    ledger = _ledger(path.parent) | {path.name: hashlib.sha256(data).hexdigest()}
    for file, content in ((path, data), (path.with_name(_LEDGER), json.dumps(ledger, indent=1).encode())):
        with replacing(file) as scratch:
            scratch.write_bytes(content)
