"""The demo's game: sparks buy Wick's key, the key opens the temple's chest, and its sunstone lights the cavern."""

import random

from wayfare import Entity, Player, Rules

KEY_PRICE = 10
SUNSTONE_POINTS = 25
FIREWORKS = ("gold", "#ff78e8", "#7df4ff", "#ff7038", "#b5ff6a") * 3

rules = Rules()
room = rules.room


@rules.on_join
def show_goal(player: Player) -> None:
    if "sunstone" in player.inventory:
        goal = "Take the sunstone through the blue portal, to the altar"
    elif "key" in player.inventory:
        goal = "Go through the golden portal, and open the chest on the temple"
    elif (sparks := player.inventory["spark"]) >= KEY_PRICE:
        goal = "Take your sparks to Wick, by the fountain"
    else:
        goal = f"Find sparks: {sparks}/{KEY_PRICE}"
    player.hud.text("goal", goal)


@rules.every(0.5)
def show_scores() -> None:
    scores = {player: player.state.get("points", 0) for player in room.players}
    room.hud.leaderboard("scores", scores, title="Brightest", rows=5)


def reward(player: Player, points: int) -> None:
    player.state["points"] = player.state.get("points", 0) + points
    show_goal(player)


@rules.on_touch("spark")
def gather(player: Player, spark: Entity) -> None:
    room.sound("spark", spark)
    room.burst(spark, "gold")
    player.inventory.add("spark", spark.state["worth"])
    reward(player, spark.state["worth"])
    spark.remove(respawn_after=15)


@rules.every(2)
def stroll() -> None:
    """Wick stops for company."""
    wick = room.entity("wick")
    if company := room.players_near(wick, 4):
        wick.stop()
        wick.face(company[0])
    else:
        wick.walk_to(random.choice(room.entities("haunt")))


@rules.on_interact("wick")
def talk(player: Player, wick: Entity) -> None:
    wick.face(player)
    if "key" in player.inventory or "sunstone" in player.inventory:
        sound, words = "hello", "Hurry! And mind the shades, down in Glimmer Deep."
    elif player.inventory.take("spark", KEY_PRICE):
        player.inventory.add("key")
        sound, words = "treasure", "How they shine! Here is the key to the sunstone, on top of the temple."
    else:
        sound, words = "hello", f"The altar in Glimmer Deep is dark. Bring me {KEY_PRICE} sparks, and I will help."
    room.sound(sound, wick)
    player.toast(f"Wick: {words}", seconds=5)
    show_goal(player)


@rules.on_interact("chest")
def open_chest(player: Player, chest: Entity) -> None:
    if not player.inventory.take("key"):
        player.toast("It is locked. Wick has the key, back on the isles.")
        return
    chest.swing("lid", -100, axis="x")
    room.sound("treasure", chest)
    room.burst(chest, "orange", count=80)
    player.inventory.add("sunstone")
    show_goal(player)
    room.cancel(close_chest)
    room.after(6, close_chest, chest)


def close_chest(chest: Entity) -> None:
    chest.swing("lid", 0, axis="x")


@rules.every(1)
def hunt() -> None:
    """Shades go for the sunstone that is nearest to the altar."""
    bearers = [player for player in room.players_near(room.entity("altar"), 16) if "sunstone" in player.inventory]
    for shade in room.entities("shade"):
        if bearers and room.time >= shade.state.get("rests_until", 0):
            shade.follow(bearers[0])
        else:
            shade.stop()


@rules.on_touch("shade")
def bump(player: Player, shade: Entity) -> None:
    if "sunstone" in player.inventory and room.time >= shade.state.get("rests_until", 0):
        away = (player.position - shade.position).unit
        player.launch((9 * away.x, 8, 9 * away.z))
        room.sound("bump", shade)
        room.burst(player, "#8a3cff")
        shade.stop()
        shade.state["rests_until"] = room.time + 4


@rules.on_interact("altar")
def offer(player: Player, altar: Entity) -> None:
    if not player.inventory.take("sunstone"):
        player.toast("It is cold. A sunstone from the temple would light it.")
        return
    room.entity("offering").hidden = False
    room.sound("fanfare")
    room.toast(f"{player.name} has lit Glimmer Deep!", seconds=5)
    reward(player, SUNSTONE_POINTS)
    for number, color in enumerate(FIREWORKS):
        room.after(0.3 * number, firework, altar, color)
    room.cancel(fade)
    room.after(60, fade)


def firework(altar: Entity, color: str) -> None:
    offset = random.uniform(-5, 5), random.uniform(2, 5), random.uniform(-5, 0)
    room.burst(altar.position + offset, color, count=120, speed=6, seconds=1.6, gravity=2)


def fade() -> None:
    """The altar burns down, and the shades go home."""
    room.reset("offering")
    room.reset("shade")
