"""What a player sees of a travel: how its download is going, why it failed, and the moment of arrival."""

from ..shared.conversation import Crossing
from .browser import element


class Passage:
    def show(self, crossing: Crossing) -> None:
        notice = element("crossing")
        notice.hidden = not crossing.destination
        texts = notice.dataset
        text = getattr(texts, crossing.failure, texts.failed) if crossing.failure else texts.going
        element("crossing-text").textContent = text.replace("{place}", crossing.destination)
        bar = element("crossing-bar")
        bar.hidden, bar.value = bool(crossing.failure), crossing.fraction

    def arrive(self, title: str) -> None:
        self.show(Crossing())
        element("arrival-title").textContent = title
        arrival = element("arrival")
        for animation in arrival.getAnimations(subtree=True):
            animation.currentTime = 0
        arrival.hidden = False
