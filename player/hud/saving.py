"""Shows whether the player's progress is saved. `<html data-saving>` says the same, and the styles follow that."""

from ...shared.wire.social import Durability, Saving
from ..browser import document, element


class SavingSign:
    def __init__(self, *, solo: bool) -> None:
        self.state = Durability.SAVING.value
        self._notice = element("not-saving")
        self._words = self._notice.dataset.solo if solo else self._notice.dataset.hosted

    def show(self, saving: Saving) -> None:
        self.state = document.documentElement.dataset.saving = saving.state.value
        self._notice.textContent = self._words if saving.state is Durability.FAILING else ""
