import os
import secrets

from api.todo import NewTask, Problem, Task
from api.todo.service import GetTaskError404, Service, create_app


class TodoList(Service):
    def __init__(self, token: str) -> None:
        self.token = token
        self.tasks: dict[int, Task] = {}

    async def authenticate_token(self, *, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())

    async def list_tasks(self, *, limit: int) -> list[Task]:
        return list(self.tasks.values())[:limit]

    async def add_task(self, *, body: NewTask) -> Task:
        task = Task(id=len(self.tasks) + 1, title=body.title)
        self.tasks[task.id] = task
        return task

    async def get_task(self, *, id: int) -> Task:
        if id not in self.tasks:
            raise GetTaskError404(Problem(message=f"There is no task {id}."))
        return self.tasks[id]


app = create_app(TodoList(os.environ.get("TODO_TOKEN", "")))
