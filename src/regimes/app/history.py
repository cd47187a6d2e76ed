"""Every recipe of a session, each with the one that it was made from. Going back and on from there drops nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from regimes.app.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class State:
    """A recipe, and the change that led to it."""

    recipe: Recipe
    title: str
    tab: str
    """Where the change was made."""
    parent: "State | None" = None
    form: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What the form held, for a step of preparation. Undoing the step fills the form with it again."""
    slider: bool = False
    """Whether the change was a move of the slider."""

    @property
    def lineage(self) -> Iterator["State"]:
        """This state, its parent, and so on."""
        state: State | None = self
        while state:
            yield state
            state = state.parent


class History:
    def __init__(self) -> None:
        self.states: list[State] = []
        self.present: State | None = None
        self._last_child: dict[State, State] = {}

    def add(self, state: State) -> State:
        """Add a state without going there. One move of the slider takes the place of the move just before it."""
        if state.slider and (last := self.states[-1]) is state.parent and last.slider:
            state = State(state.recipe, state.title, state.tab, last.parent, slider=True)
            self.states.pop()
        self.states.append(state)
        return state

    def go_to(self, state: State) -> None:
        self.present = state
        self._last_child |= {each.parent: each for each in state.lineage if each.parent}

    @property
    def back(self) -> State | None:
        return self.present and self.present.parent

    @property
    def forward(self) -> State | None:
        """The child of the present state that was visited last."""
        return self.present and self._last_child.get(self.present)

    def title_of(self, state: State) -> str:
        """Its number and change, and where it branched off, if not from the entry above it."""
        number = self.states.index(state)
        title = f"{number + 1}. {state.title}"
        if state.parent and (parent := self.states.index(state.parent)) != number - 1:
            title += f" (from {parent + 1})"
        return title
