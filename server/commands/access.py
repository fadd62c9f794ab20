"""Commands that say who may play a published world, and who may moderate it."""

import os
import re
import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from ..data_folder import data_folder
from ..errors import UserError
from .options import DataOption, OriginOption, StoreOption
from .output import warn
from .publishing import page_of, with_store

if TYPE_CHECKING:
    from ..publishing.records import Head

DEFAULT_EXPIRY = "7d"
MAX_LABEL = 80
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
MEANINGS = {
    "public": "is public: anyone may play it, and the server's front page lists it.",
    "invitation": "is by invitation: only invited guests and its moderators may play. Use `wayfare invite`.",
    "closed": "is closed: only its moderators may play. Its saves and invitations are kept.",
}


def access(
    name: str,
    mode: Literal["public", "invitation", "closed"] | None = None,
    /,
    *,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Show or change who may play a published world. Players who no longer may are sent out.

    Parameters
    ----------
    name
        The world.
    mode
        Anyone, those with an invitation, or nobody. Moderators always may.
    """
    from msgspec.structs import replace

    from ..access.invitations import PROTECTION
    from ..publishing.records import Access

    def change(head: "Head") -> "Head":
        return replace(head, access=Access(mode)) if mode else head

    head = with_store(store, data, lambda opened: opened.change_head(name, change))
    print(name, MEANINGS[head.access])
    if head.access is not Access.PUBLIC:
        print(PROTECTION)


def invite(
    name: str,
    /,
    *,
    expires: str | None = None,
    label: str = "",
    list_: Annotated[bool, Parameter(name="--list")] = False,
    revoke: str | None = None,
    store: StoreOption = None,
    data: DataOption = None,
    origin: OriginOption = None,
) -> None:
    """Make a link that lets its holders into a published world, or list or revoke such links.

    Parameters
    ----------
    name
        The world.
    expires
        How long it works: 30m, 12h, 90d or never. By default 7d.
    label
        Whom it is for. Only --list shows it.
    list_
        Instead, list the world's invitations.
    revoke
        Instead, end the invitation with this id, or `all`, and send out those who came by it.
    """
    from ..access import invitations
    from ..publishing.records import Access, Invitation

    if list_ + (revoke is not None) + (expires is not None or bool(label)) > 1:
        raise UserError(
            "Do one thing at a time: make an invitation (--expires, --label), --list them, or --revoke one."
        )
    now = time.time()
    if list_:
        head = with_store(store, data, lambda opened: opened.require_head(name))
        print(_table(head, now) or f"{name} has no invitations.")
    elif revoke is not None:
        chosen = None if revoke == "all" else revoke
        head = with_store(
            store, data, lambda to: to.change_head(name, lambda old: invitations.with_revoked(old, chosen))
        )
        print(f"Revoked {f'invitation {chosen}' if chosen else 'every invitation'} to {name}.")
    else:
        if len(label) > MAX_LABEL or not label.isprintable():
            raise UserError(f"--label takes one line of at most {MAX_LABEL} characters.")
        page, secret = page_of(store, origin), invitations.new_secret()
        made = Invitation(now, _expiry(expires or DEFAULT_EXPIRY, now), label=label)
        head = with_store(
            store, data, lambda to: to.change_head(name, lambda old: invitations.with_invitation(old, secret, made))
        )
        print(f"{page}?world={name}#invite={secret}")
        print(f"Anyone with this link may play {_until(made.expires)}. It is shown only this once.")
        print(f"To end it: wayfare invite {name} --revoke {invitations.id_of(secret)}\n{invitations.PROTECTION}")
    if not head.release:
        warn([f"{name} is unpublished, so no link to it works until it is published again"])
    if head.access is not Access.INVITATION:
        warn([f"{name} is {head.access}, so invitations count for nothing until: wayfare access {name} invitation"])


def moderator(name: str, /, *, store: StoreOption = None, data: DataOption = None, origin: OriginOption = None) -> None:
    """Print the link that makes a player a moderator of a published world. It needs the operator's token.

    Parameters
    ----------
    name
        The world.
    """
    from ..access.token import moderator_key, operator_token, read_token
    from ..publishing.opening import VARIABLE

    page, folder = page_of(store, origin), data_folder(data)
    with_store(store, data, lambda opened: opened.require_head(name))
    is_hosted_here = not (store or os.environ.get(VARIABLE))  # Then `wayfare host` takes a token that is made now.
    token = operator_token(folder) if is_hosted_here else read_token(folder)
    print(f"{page}?world={name}#key={moderator_key(token, name)}")
    print("Its holder may always enter this world, and mute, kick and ban there, but cannot publish.")
    print("It works on servers that have the same operator's token as this command, until that token changes.")


def _expiry(text: str, now: float) -> float | None:
    if text == "never":
        return None
    if not (found := re.fullmatch(r"([1-9][0-9]{0,4})([smhd])", text)):
        raise UserError("--expires takes a number and a unit, such as 30m, 12h or 90d, or the word never.")
    return now + int(found[1]) * SECONDS[found[2]]


def _until(expires: float | None) -> str:
    if expires is None:
        return "until it is revoked"
    return f"until {datetime.fromtimestamp(expires).astimezone():%Y-%m-%d %H:%M %Z}"


def _table(head: "Head", now: float) -> str:
    from ..access.invitations import ID_DIGITS, ending

    return "\n".join(
        f"{digest[:ID_DIGITS]}  {ending(each, now) or f'works {_until(each.expires)}':34}  {each.label}".rstrip()
        for digest, each in sorted(head.invitations.items(), key=lambda pair: pair[1].created)
    )
