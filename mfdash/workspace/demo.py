"""The trained model that greets visitors. It is kept once, and linked from every workspace."""

import hashlib
import shutil
from pathlib import Path

from mfdash.evaluation.run import load_run
from mfdash.models.settings import Settings
from mfdash.workspace.store import LinkedRun, Workspace


def from_file(folder: Path, path: str, shows_users: bool) -> LinkedRun:
    run = load_run(Path(path).expanduser())
    with Path(path).expanduser().open("rb") as file:  # the same id at each start, so visitors' rules outlast a restart
        token = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    shutil.rmtree(folder, ignore_errors=True)
    workspace = Workspace(folder)
    return LinkedRun(workspace, workspace.add_model(run, f"{run.model.settings.model} (demo)", token).id, shows_users)


def kept_sample(folder: Path) -> LinkedRun | None:
    """The sample's run, if an earlier start has trained it."""
    workspace = Workspace(folder)
    run = workspace.chosen()[1]
    return LinkedRun(workspace, run.id, shows_users=True) if run else None


def train_sample(folder: Path) -> LinkedRun:
    from mfdash.data.sample import generate
    from mfdash.training.train import train

    run, workspace = train(generate().data, Settings()), Workspace(folder)
    return LinkedRun(workspace, workspace.add_run(run, f"{run.model.settings.model} (demo)").id, shows_users=True)
