"""An operator invites guests to a published world, and they meet in a private room."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from ..product import Server, run_here, write_world
from .playing import CLIPBOARD, copy_link, draw_seldom, state, until

TINY = {"viewport": {"width": 280, "height": 180}}


def open_rooms(page):
    page.click("#menu-button")
    page.get_by_role("button", name="Room", exact=True).click()


def test_guests_come_by_invitation_meet_by_a_code_and_one_is_sent_out(tmp_path, new_page, arrive, capsys):
    def operator(*arguments):
        with ThreadPoolExecutor() as aside:  # Playwright has this thread's event loop.
            aside.submit(run_here, *arguments, "--data", tmp_path / "data").result()
        return capsys.readouterr().out

    def invite():
        said = operator("invite", "yard", "--origin", link)
        return said.split()[0], re.search(r"--revoke (\w+)", said)[1]

    operator("publish", write_world(tmp_path / "yard"), "--access", "invitation")
    with Server(tmp_path, command="host") as server:
        link = f"http://127.0.0.1:{server.port}/?world=yard"
        (adas, _), (bobs, bobs_id) = invite(), invite()
        ada, bob = (draw_seldom(new_page(**TINY, permissions=CLIPBOARD)) for _ in range(2))
        fetched = []
        ada.on("request", lambda request: fetched.append(request.url))
        assert arrive(ada, link) == "unauthorized"
        assert "The Yard" not in ada.content()
        assert not [url for url in fetched if url.endswith((".wasm", ".zip")) or "/units/" in url]

        ada.goto(adas)  # Only its fragment is new.
        bob.goto(bobs)
        state(ada, "playing")
        ada.click("#invite")
        expect(ada.locator("#toasts")).to_contain_text("needs an invitation")
        open_rooms(ada)
        ada.get_by_role("button", name="New private room").click()
        ada.wait_for_url(re.compile(r"room=[A-Z]{4}-[A-Z]{4}$"))  # It has remembered her invitation.
        open_rooms(ada)
        code = ada.inner_text("#room-name")
        assert copy_link(ada, "#room-copy") == f"{link}&room={code}"

        state(bob, "playing")
        until(bob, lambda report: not report["peers"])
        open_rooms(bob)
        bob.fill("#room-code", code[:-1])
        bob.keyboard.press("Enter")
        expect(bob.locator("#room-mistake")).to_be_visible()
        bob.fill("#room-code", code.lower().replace("-", " "))
        bob.keyboard.press("Enter")
        until(ada, lambda report: report["peers"])

        operator("invite", "yard", "--revoke", bobs_id)
        expect(bob.get_by_role("heading", name="Your invitation was withdrawn")).to_be_visible()
        until(ada, lambda report: not report["peers"])
        assert adas.partition("#invite=")[2] not in server.log + "".join(fetched)
