"""The worker among nodes: it follows a redirect, and is soon back when its node falls silent."""

import asyncio

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.shared.client.route import MAX_RETRIES
from wayfare.shared.content.place import Spawn
from wayfare.shared.conversation import Seated
from wayfare.shared.wire.messages import MAX_HOPS, Hello, Reason, Redirect, Spare, decode_request, encode

from .content_host import now, run
from .visit import Socket, Visit

FLOOR = Object(shape=Primitive.BOX, size=(40, 1, 40), position=(0, -1, 0))
RELEASE = compile_description(World(places={"yard": Layout(objects=(FLOOR,), spawns=(Spawn((0, 0, 0)),))}))
PAUSED, OWNER = Reason.SILENT, None


class Doorway:
    """A node that gives every Hello the same answer."""

    def __init__(self, answer):
        self.answer = answer

    def connect(self, outlet):
        return outlet

    def receive(self, outlet, data):
        if isinstance(decode_request(data), Hello):
            outlet.close(self.answer) if isinstance(self.answer, Reason) else outlet.send(encode(self.answer))

    def close(self, _):
        pass


class Proxied(Visit):
    """Each socket meets the next of `answers`, and all later ones the last."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []
        super().__init__(RELEASE)

    def connect(self, url, listener):
        self.asked.append(url.partition("?node=")[2])
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        self.socket = Socket(self.lobby if answer is OWNER else Doorway(answer), listener)
        self.socket.deaf = answer is PAUSED
        return self.socket


def test_a_player_whose_node_falls_silent_is_back_within_ten_seconds_though_the_proxy_tries_that_node_again():
    async def story():
        visit = Proxied(Redirect("a", 7), OWNER, PAUSED, Redirect("c", 7), OWNER)
        await visit.until(bool)
        visit.socket.connection.tell(Spare("b"))
        await asyncio.sleep(10)
        visit.socket.deaf, paused_at = True, now()
        await visit.until(lambda _: len(visit.heard(Seated)) == 2)
        assert now() - paused_at < 8
        assert (visit.asked, [each.room for each in visit.heard(Seated)]) == (["", "a", "b", "", "c"], [7, 7])

    run(story())


def test_nodes_that_pass_a_player_round_for_ever_are_given_up_on():
    async def story():
        visit = Proxied(Redirect("a"))
        assert await visit.running == ("disconnected", Reason.UNAVAILABLE)
        assert visit.asked == ["", *["a"] * MAX_HOPS] * (MAX_RETRIES + 1)

    run(story())


def test_the_lack_of_a_node_ends_a_first_visit_and_is_waited_out_by_one_who_has_played():
    async def story():
        assert await Proxied(Reason.NO_NODE).running == (Reason.NO_NODE, "")
        visit = Proxied(OWNER, Reason.NO_NODE, OWNER)
        await visit.until(bool)
        visit.lobby.send_away(Reason.MOVED)
        await visit.until(lambda _: len(visit.heard(Seated)) == 2)

    run(story())
