"""HTML in which text stays text: whatever is not already `Html` is escaped."""

from html import escape


class Html(str):
    """Markup that is ours."""


def joined(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, *children: object, **attributes: object) -> Html:
    """`tag("p.note", ...)` has the class "note". An underscore in an attribute's name stands for a dash."""
    name, *classes = name.split(".")
    attributes |= {"class": " ".join(classes) or None}
    spelled = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items() if value is not None
    )
    return Html(f"<{name}{spelled}>{joined(*children)}</{name}>")
