"""What a page was allowed to show when it was drawn, so that its downloads and fragments can ask again."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mfdash.errors import InputError

if TYPE_CHECKING:  # the server starts without the engine
    from mfdash.workspace.shares import Share, Shares
    from mfdash.workspace.store import Workspace

DEAD_LINK = "This link does not work. It may have been revoked, or its run deleted."
DELETED = "What this page shows has been deleted. Reload the page."


class AccessError(InputError):
    pass


@dataclass(frozen=True)
class Access:
    workspace: "Workspace"
    ids: tuple[str, ...]  # the data set and the run on the page
    shares: "Shares"
    share: "Share | None"
    cookie: str | None = field(repr=False)  # None where the browser keeps none for us

    def check(self) -> None:
        if self.share and self.shares.find(self.share.token) is None:
            raise AccessError(DEAD_LINK)
        if not {card.id for card in self.workspace.cards()}.issuperset(self.ids):
            raise AccessError(DELETED)

    def admits(self, cookie: str) -> bool:
        """Whether a request comes from the browser that the page was drawn for."""
        return self.cookie is None or secrets.compare_digest(cookie.encode(), self.cookie.encode())
