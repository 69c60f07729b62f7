"""Services for tests, in which only the methods that a test names do anything."""


def _unexpected(self, **keywords):
    raise AssertionError(f"an unexpected method was called with {keywords}")


def implement(package, **methods):
    """An instance of the package's `Service`. Each of `methods` is a function without `self`."""
    base = package.service.Service
    assert methods.keys() <= base.__abstractmethods__
    members = dict.fromkeys(base.__abstractmethods__, _unexpected)
    members |= {name: staticmethod(method) for name, method in methods.items()}
    return type("Mine", (base,), members)()
