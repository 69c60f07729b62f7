import ast
from collections import defaultdict


def test_no_class_name_means_two_things(repository):
    homes = defaultdict(list)
    for path in (repository / "src").rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(repository)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
