"""What `read` did with a file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.schema import Schema

QUOTED_ROWS = 200_000  # a finding lists every line's number, and the text of this many


@dataclass(frozen=True, eq=False)
class Finding:
    """Rows that met the same fate for the same reason."""

    action: str  # "skipped" or "kept"; in format 1 also "merged"
    reason: str
    file: str
    lines: np.ndarray  # counted from 1, as an editor or a spreadsheet shows them
    text: pd.Index

    def __len__(self) -> int:
        return len(self.lines)

    def __str__(self) -> str:
        lines = ", ".join(str(line) for line in self.lines[:3]) + (", ..." if len(self) > 3 else "")
        plural = "s" if len(self) > 1 else ""
        return f"{len(self):,} row{plural} {self.action}: {self.reason} ({self.file}, line{plural} {lines})."

    def frame(self, most: int | None = None) -> pd.DataFrame:
        lines, text = pd.Series(self.lines[:most]), pd.Series(self.text[:most])
        return pd.DataFrame(
            {"file": self.file, "line": lines, "action": self.action, "reason": self.reason, "text": text}
        )


@dataclass(eq=False)
class Report:
    """The reader fills this in as it goes. Rows read are rows kept or skipped; side files count apart."""

    name: str = ""
    schema: Schema = field(default_factory=Schema)
    columns: list[str] = field(default_factory=list)  # all that the file has
    preview: list[list[str]] = field(default_factory=list)  # its first few rows, in the first few columns
    warnings: list[str] = field(default_factory=list)  # what may have made the data wrong
    rows_kept: int = 0
    findings: list[Finding] = field(default_factory=list)
    side_findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    arguments: dict[str, Any] = field(default_factory=dict)  # of `read`, to repeat it; none if a table had no file

    @property
    def roles(self) -> dict[str, str]:
        return self.schema.roles

    @property
    def rows_skipped(self) -> int:
        return sum(len(finding) for finding in self.findings if finding.action == "skipped")

    @property
    def rows_merged(self) -> int:
        return sum(len(finding) for finding in self.findings if finding.action == "merged")

    @property
    def rows_read(self) -> int:
        return self.rows_kept + self.rows_merged + self.rows_skipped

    def sentences(self) -> list[str]:
        """The whole report in plain text. It quotes the user's own names and values."""
        merged = f"{self.rows_merged:,} merged, " * bool(self.rows_merged)
        counts = f"{self.rows_kept:,} kept, {merged}{self.rows_skipped:,} skipped"
        return [
            *(f"Warning: {warning}" for warning in self.warnings),
            f"Read {self.rows_read:,} rows of {self.name}: {counts}.",
            *self.schema.sentences(),
            *self.notes,
            *(str(finding) for finding in self.findings + self.side_findings),
        ]

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def frame(self) -> pd.DataFrame:
        """file, line, action, reason and text, for every row that was skipped, or kept with a remark."""
        frames = [finding.frame() for finding in self.findings + self.side_findings]
        if not frames:
            return pd.DataFrame(columns=["file", "line", "action", "reason", "text"])
        return pd.concat(frames, ignore_index=True)
