"""Read-only links to one run. Each is a small file, so revoking it is deleting that file."""

from dataclasses import dataclass
from pathlib import Path

from mfdash import storage
from mfdash.errors import InputError
from mfdash.workspace.keys import KEY, new_key


@dataclass(frozen=True)
class Share:
    token: str
    workspace: str  # its folder, from the home folder
    run: str
    shows_users: bool = False


class Shares:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def make(self, workspace: str, run: str, shows_users: bool) -> Share:
        """A link in place of any that this run had."""
        self.revoke(workspace, run)
        share = Share(new_key(), workspace, run, shows_users)
        with storage.replacing(self._folder / f"{share.token}.mfdash", make_folder=True) as file:
            storage.write(share, file)
        return share

    def find(self, token: str) -> Share | None:
        try:
            return storage.load(self._folder / f"{token}.mfdash", Share) if KEY.fullmatch(token) else None
        except InputError:
            return None

    def of(self, workspace: str) -> list[Share]:
        shares = (self.find(file.stem) for file in self._folder.glob("*.mfdash"))
        return [share for share in shares if share and share.workspace == workspace]

    def revoke(self, workspace: str, id: str = "") -> None:
        """End the links to a run, to every run of a data set, or to all of a workspace."""
        for share in self.of(workspace):
            if share.run.startswith(id):
                (self._folder / f"{share.token}.mfdash").unlink(missing_ok=True)
