"""Invitations to a world. Its head keeps only their digests, so whoever can read the store gains none."""

import secrets

from msgspec.structs import replace

from ...shared.content.units import digest_of
from ...shared.wire.messages import Reason
from ..errors import UserError
from ..publishing.records import Access, Head, Invitation

SECRET_BYTES = 16
ID_DIGITS = 8  # Of the digest: what lists show, and what revoking takes.
MAX_INVITATIONS = 2000  # Of a world. Past it, the oldest that have ended are forgotten.
PROTECTION = (
    "Its content is hidden, but not protected. The server tells strangers no title, poster or address of any file.\n"
    "But files are served unchecked to whoever knows their hashes, as anyone who has ever been let in does."
)


def new_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def id_of(secret: str) -> str:
    return digest_of(secret.encode())[:ID_DIGITS]


def ending(invitation: Invitation, now: float) -> Reason | None:
    if invitation.revoked:
        return Reason.REVOKED
    return Reason.EXPIRED if invitation.expires is not None and now >= invitation.expires else None


def refusal(head: Head, secret: str, now: float) -> Reason | None:
    """Why the world does not let in one who shows this, which may be empty."""
    if head.access is not Access.INVITATION:
        return None if head.access is Access.PUBLIC else Reason.CLOSED
    invitation = head.invitations.get(digest_of(secret.encode(errors="replace")))
    return ending(invitation, now) if invitation else Reason.NO_INVITATION


def with_invitation(head: Head, secret: str, invitation: Invitation) -> Head:
    kept = dict(head.invitations)
    if len(kept) >= MAX_INVITATIONS:
        ended = [digest for digest, each in kept.items() if ending(each, invitation.created)]
        if not ended:
            raise UserError(
                f"A world has at most {MAX_INVITATIONS:,} invitations. Revoke one, or let guests share one."
            )
        del kept[min(ended, key=lambda digest: kept[digest].created)]
    return replace(head, invitations=kept | {digest_of(secret.encode()): invitation})


def with_revoked(head: Head, invitation_id: str | None) -> Head:
    """None revokes them all."""
    chosen = {digest: each for digest, each in head.invitations.items() if invitation_id in (None, digest[:ID_DIGITS])}
    if invitation_id is not None and not chosen:
        raise UserError("The world has no such invitation. `wayfare invite WORLD --list` shows their ids.")
    revoked = {digest: replace(each, revoked=True) for digest, each in chosen.items()}
    return replace(head, invitations=head.invitations | revoked)
