import pytest
from api.todo import NewTask
from api.todo.client import AddTaskError401, Client, GetTaskError404
from api.todo.service import create_app
from app import TodoList
from starlette.testclient import TestClient


def connect(token: str) -> Client:
    return Client(http=TestClient(create_app(TodoList("secret"))), token=token)


def test_an_added_task_can_be_read() -> None:
    todo = connect("secret")
    task = todo.add_task(body=NewTask(title="Buy milk"))
    assert todo.get_task(id=task.id) == task
    with pytest.raises(GetTaskError404):
        todo.get_task(id=task.id + 1)


def test_adding_needs_the_token() -> None:
    with pytest.raises(AddTaskError401):
        connect("guess").add_task(body=NewTask(title="Buy milk"))
