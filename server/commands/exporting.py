"""Commands that write worlds out, for others to host or to play."""

from pathlib import Path

from ..errors import UserError
from .options import DEFAULT_KEEP, Keep
from .output import warn


def export(
    world: Path,
    out: Path | None = None,
    /,
    *,
    solo: bool = False,
    rooms: str | None = None,
    content: str | None = None,
    allow_origin: list[str] | None = None,
    poster: Path | None = None,
    trust_rules: list[str] | None = None,
    keep: Keep = DEFAULT_KEEP,
) -> None:
    """Write a world and its player as files for any static host.

    Parameters
    ----------
    world
        A world folder, a lone glTF model or a release's zip. In a world's folder, give only OUT.
    out
        A new or empty folder, or an earlier export.
    solo
        Run the room in each player's browser, with no server. This publishes the rules.
    rooms
        Instead of --solo: the play link of the server that hosts its rooms.
    content
        Where the folder's units/ is served, if on another host.
    allow_origin
        Let content come only from here and from the page's own origin. May be repeated.
    poster
        A picture for the embed page.
    trust_rules
        For --solo with a zip: the SHA-256 of its rules, which you have read and trust.
    keep
        How many earlier exports keep their files, for those still playing them. 0 prunes all.
    """
    from ..export import admission_for, export_world, prepare_solo, server_warning
    from ..releases.opening import open_world, world_here

    if out is None:
        if not (here := world_here()) or world.resolve() == here.resolve():
            raise UserError(f"{world}: name the folder to write too, as in `wayfare export {world} site`.")
        world, out = here, world
    if solo == (rooms is not None):
        raise UserError("Give either --solo, for a game with no server, or --rooms with the play link of its server.")
    release, deployment = open_world(world, (trust_rules or ()) if solo else None)
    admission = admission_for(release, deployment, rooms, content, allow_origin or ())
    game = prepare_solo(release, world) if solo else None
    print(export_world(release, admission, out, world, poster, keep, game), flush=True)
    warn([*release.warnings, *(game.extras.warnings if game else ())])
    if rooms and (warning := server_warning(rooms, admission)):
        warn([warning])


def zip_(world: Path, out: Path, /) -> None:
    """Compile a world into one zip, which other commands take in its place.

    Parameters
    ----------
    world
        A world folder or a lone glTF model.
    out
        The file to write. It replaces only another release's zip.
    """
    from ..releases.opening import open_world
    from ..releases.trust import rules_digest
    from ..releases.zipped import write_zip

    release, deployment = open_world(world, trust=None)
    write_zip(release, deployment, out)
    print(f"Wrote {release.manifest.title} to {out} ({out.stat().st_size:,} bytes), as the world {deployment!r}.")
    if sources := release.script.sources:
        print(f"Anyone who has it can read {', '.join(sources)}. To run them: --trust-rules {rules_digest(sources)}")
    warn(release.warnings)


def keygen(file: Path, /) -> None:
    """Make the private key that signs a catalog.

    Parameters
    ----------
    file
        A new file, outside any folder that you publish.
    """
    from ..catalog.keys import make_key, public_half

    print(f"Public key: {public_half(make_key(file))}")
    print(f"The private key is in {file}. Keep it secret, and keep a copy.")


def catalog(
    out: Path,
    /,
    *worlds: Path,
    rooms: list[str],
    key: Path | None = None,
    unsigned: bool = False,
    title: str = "Worlds",
    content: str | None = None,
    keep: Keep = DEFAULT_KEEP,
) -> None:
    """Write several worlds, and a signed list of them, as files for any static host.

    Parameters
    ----------
    out
        A new or empty folder, or an earlier export.
    worlds
        World folders, lone glTF models or releases' zips, in the order to list them.
    rooms
        The play link of a world's server. Repeat it for each; one with no ?world= stands for all the others.
    key
        The file from `wayfare keygen`.
    unsigned
        Sign nothing, for development. The site then opens only on localhost.
    title
        The heading of the list.
    content
        Where the folder's units/ is served, if on another host.
    keep
        How many earlier exports keep their files, for those still playing them. 0 prunes all.
    """
    from ..catalog.keys import load_key, public_half
    from ..catalog.site import gather, warnings_of, write_catalog

    if not worlds:
        raise UserError(f"{out} is the folder to write. Name the worlds to list after it.")
    if unsigned == (key is not None):
        raise UserError("Give either --key, with a file from `wayfare keygen`, or --unsigned for development.")
    signer = load_key(key, out) if key else None
    members = gather(worlds, rooms, content, out)
    written = write_catalog(out, title, members, signer, keep)
    print(
        f"Wrote {title} to {out}, as {written.files:,} files: {written.new:,} new ({written.new_bytes / 1e6:,.1f} MB)."
    )
    for member in members:
        print(f"  ?world={member.admission.deployment}  {member.admission.title}")
    print("Start the rooms' servers with --allow-origin https://YOUR-HOST, unless the site is on localhost.")
    print(f"Signed by {public_half(signer)}" if signer else "Not signed: it opens only on localhost.", flush=True)
    warn(warnings_of(members))
