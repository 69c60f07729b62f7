"""Work is limited by counting steps, so that every machine gives the same answer."""

from stipula.errors import StipulaError


class OutOfBudget(StipulaError):
    """A question needed more steps than it was allowed."""

    def __init__(self, reason: str = "the search ran out of steps") -> None:
        super().__init__(reason)


class Budget:
    """The steps that one question may still take."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfBudget
