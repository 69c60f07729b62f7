from stipula.schema.applicators import in_place_subschemas
from stipula.schema.graphs import reachable


def test_reachable_nodes_come_nearest_first_and_once():
    graph = {"a": "bc", "b": "da", "c": "e", "d": "", "e": "e"}
    assert reachable("aa", graph.get) == list("abcde")
    assert reachable("a", graph.get, stop="ac".__contains__) == list("abd")


def test_subschemas_in_place_follow_references_and_the_given_keywords():
    target, first, second, branch = ({"title": name} for name in "abcd")
    node = {"allOf": [first, True, second], "anyOf": [branch], "$ref": "#/$defs/T", "items": {}}
    assert in_place_subschemas(node, {"T": target}) == [node, target, first, second, branch]
    assert in_place_subschemas(node, None, ["allOf"]) == [node, first, second]
