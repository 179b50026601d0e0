"""Run every notebook, build the site in _build/html, and refresh figures/.

Naming pages builds those alone, as a preview, and leaves figures/ as it is.
"""

import argparse
import io
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import redirect_stdout
from pathlib import Path

import downloads
import joblib
import kernels
import nbformat
import yaml
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx_book import TITLE

import tellapart as ta

ROOT = Path(__file__).resolve().parents[1]
# The slowest notebooks start first, so that the cores finish together. summary-zh and claims need
# the same long experiments, and share out their data sets. fair-rerun and tables find those done.
FIRST = ["score-failures", "rivals", "summary-zh", "claims", "fair-rerun", "tables", "choosing-k"]
LAST = ["build-record"]


def pages() -> list[str]:
    """Return the names of the book's pages in reading order."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    chapters = [chapter["file"] for part in toc["parts"] for chapter in part["chapters"]]
    return [Path(file).name for file in [toc["root"], *chapters]]


def published() -> str:
    """Return the address at which the site will be published, or nothing if it is unknown."""
    return os.environ.get("BOOK_URL", "").rstrip("/")


def fill_in(text: str, year: str) -> str:
    """Replace the ``{{ name }}`` fields of a Markdown page."""
    entries = (ROOT / "notebooks/references.bib").read_text(encoding="utf-8")
    fields = {
        "title": TITLE,
        "version": ta.__version__,
        "year": year,
        "wheel": downloads.WHEEL,
        "wheel_address": f"{published() or '.'}/{downloads.WHEEL}",
        "bibtex_url": f"\n  url     = {{{published()}/}}," if published() else "",
    }
    for entry in re.finditer(r"^@\w+\{([\w-]+),.*?^\}", entries, re.DOTALL | re.MULTILINE):
        fields[f"@{entry[1]}"] = entry[0]
    return re.sub(r"\{\{ (\S+) \}\}", lambda field: fields[field[1]], text)


def stage(source: Path, chosen: list[str]) -> None:
    """Copy the sources to where they are run. A page that is not chosen keeps only a title."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    shutil.copytree(ROOT / "_static", source / "_static")
    shutil.copy(ROOT / "_toc.yml", source)
    (source / "figures").mkdir()
    (source / "notebooks").mkdir()
    shutil.copy(ROOT / "notebooks/references.bib", source / "notebooks")
    for page in pages():
        file = ROOT / f"notebooks/{page}.md"
        file = file if file.exists() else file.with_suffix(".ipynb")
        copy = source / "notebooks" / file.name
        if file.suffix == ".md":
            text = file.read_text(encoding="utf-8") if page in chosen else f"# {page}\n"
            copy.write_text(fill_in(text, config["copyright"]), encoding="utf-8")
        elif page in chosen:
            shutil.copy(file, copy)
        else:
            nbformat.write(new_notebook(cells=[new_markdown_cell(f"# {page}")]), copy)
    config["execute"]["exclude_patterns"] = ["*.ipynb"]  # they are run here, several at a time
    config["sphinx"]["local_extensions"]["sphinx_book"] = str(ROOT / "scripts")
    if repository := os.environ.get("BOOK_REPOSITORY"):
        config["repository"] = {"url": repository, "branch": os.environ.get("GITHUB_SHA", "HEAD")}
        config["launch_buttons"] = {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        }
        config["html"] |= {"use_repository_button": True, "use_issues_button": True}
    config["html"]["baseurl"] = published()
    (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def have_all_data() -> bool:
    """Make the one attempt at a download, and tell whether every data set is at hand."""
    try:
        ta.datasets.load("breast-c")
    except ta.datasets.DataUnavailable as error:
        print(error)
        return False
    return True


def execute(path: Path) -> float:
    """Run a notebook, keep its outputs, and return the seconds taken."""
    start = time.perf_counter()
    notebook = nbformat.read(path, as_version=4)
    kernels.run(notebook)
    nbformat.write(notebook, path)
    return time.perf_counter() - start


def execute_markdown(path: Path) -> None:
    """Replace each code cell of a Markdown page with the Markdown that it shows."""

    def shown(cell: re.Match) -> str:
        notebook = new_notebook(cells=[new_code_cell(cell["code"])])
        kernels.run(notebook)
        return "\n\n".join(output.data["text/markdown"] for output in notebook.cells[0].outputs)

    text = re.sub(r"(?s)\A---.*?---\s*", "", path.read_text(encoding="utf-8"))  # names a kernel
    cells = r"(?s)```\{code-cell\}[^\n]*\n(:[^\n]*\n)*(?P<code>.*?)```"
    path.write_text(re.sub(cells, shown, text), encoding="utf-8")


def execute_all(source: Path, chosen: list[str]) -> dict[str, float]:
    """Run the notebooks, one per core, and stop if a cell raises."""
    order = FIRST + [page for page in chosen if page not in FIRST + LAST] + LAST
    paths = [source / f"notebooks/{page}.ipynb" for page in order if page in chosen]
    seconds = {}
    with ThreadPoolExecutor(min(joblib.cpu_count(), 4)) as pool:
        jobs = {pool.submit(execute, path): path.stem for path in paths if path.exists()}
        others = pool.map(execute_markdown, (source / "notebooks").glob("*.md"))
        for job in as_completed(jobs):
            try:
                seconds[jobs[job]] = job.result()
            except CellExecutionError as error:
                pool.shutdown(cancel_futures=True)
                sys.exit(f"{error}\nA cell of notebooks/{jobs[job]}.ipynb raised.")
            print(f"{seconds[jobs[job]]:6.1f} s  {jobs[job]}", flush=True)
        list(others)  # raises what they raised
    return seconds


def record_times(path: Path, seconds: dict[str, float], elapsed: float) -> None:
    """Add the run times to the build record's cell that is tagged for them."""
    from tellapart.book.record import seeds_in

    lines = [f"In this build the notebooks took **{elapsed:.0f} seconds** from first to last.", ""]
    lines += ["| Page | Seconds | Its own seeds |", "|:--|--:|:--|"]
    for page in filter(seconds.__contains__, pages()):
        code = (ROOT / f"notebooks/{page}.ipynb").read_text(encoding="utf-8")
        lines.append(f"| []({page}.ipynb) | {seconds[page]:.1f} | {seeds_in(code)} |")
    notebook = nbformat.read(path, as_version=4)
    (cell,) = [cell for cell in notebook.cells if "run-times" in cell.metadata.get("tags", [])]
    cell.source += "\n\n" + "\n".join(lines)
    nbformat.write(notebook, path)


def render(source: Path, build: Path, preview: bool) -> None:
    """Turn the executed pages into the site, and add what its readers can download."""
    from jupyter_book.cli.main import main as jupyter_book

    site = build / "html"
    strict = ["-W", "-n", "--keep-going", "-q"]
    try:
        with redirect_stdout(io.StringIO()):  # its banners; faults go to stderr
            jupyter_book(["build", str(source), *strict], standalone_mode=False)
    except RuntimeError, SystemExit:
        sys.exit("The pages have the faults listed above.")
    (source / "_build/html").rename(site)
    # Without an icon, the redirect to the front page makes browsers ask for a missing favicon.ico.
    with (site / "index.html").open("a", encoding="utf-8") as redirect:
        redirect.write('<link rel="icon" href="_static/icon.svg" />\n')
    shutil.copytree(source / "figures", site / "figures")
    for served in (site / "_sources/notebooks").iterdir():
        unexecuted = ROOT / "notebooks" / served.name
        downloads.write(served if served.suffix == ".md" else unexecuted, served, published())
    if preview:
        return
    wheel = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(site)]
    subprocess.run(wheel, cwd=ROOT, check=True, capture_output=True)


def replace_folder(old: Path, new: Path) -> None:
    """Make ``old`` hold the files of ``new`` and no others."""
    shutil.copytree(new, old, dirs_exist_ok=True)
    for file in old.iterdir():
        if file.is_file() and not (new / file.name).exists():
            file.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", metavar="PAGE", help="for example: cpdkl")
    parser.add_argument("--build", type=Path, default=ROOT / "_build", help="the output folder")
    args = parser.parse_args()
    if unknown := set(args.pages) - set(pages()):
        parser.error(f"not in _toc.yml: {', '.join(sorted(unknown))}")
    start = time.perf_counter()
    build = args.build.resolve()
    source = build / "source"
    experiments = build / "experiments"  # a preview reuses them, while the library is unchanged
    for folder in [source, build / "html"] + ([] if args.pages else [experiments]):
        if folder.exists():
            shutil.rmtree(folder)
    experiments.mkdir(parents=True, exist_ok=True)
    os.environ["TELLAPART_EXPERIMENTS"] = str(experiments)
    os.environ["TELLAPART_FIGURES"] = str(source / "figures")
    stage(source, args.pages or pages())
    complete = not args.pages and have_all_data()
    seconds = execute_all(source, args.pages or pages())
    if "build-record" in seconds:
        record_times(source / "notebooks/build-record.ipynb", seconds, time.perf_counter() - start)
    render(source, build, bool(args.pages))
    if complete:
        replace_folder(ROOT / "figures", source / "figures")
    else:
        print(f"Not a complete run, so figures/ is unchanged. See {build / 'html/figures'}")
    print(f"Built in {time.perf_counter() - start:.0f} s. Open {build / 'html/index.html'}")


if __name__ == "__main__":
    main()
