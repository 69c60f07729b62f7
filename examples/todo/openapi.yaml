openapi: 3.1.0
info: {title: To-do list, version: "1"}
paths:
  /tasks:
    get:
      operationId: listTasks
      summary: List the oldest tasks.
      parameters:
        - name: limit
          in: query
          description: The most tasks to list.
          schema: {type: integer, minimum: 1, maximum: 100, default: 20}
      responses:
        "200":
          description: The tasks.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Task"}}
        "400": {$ref: "#/components/responses/Refused"}
    post:
      operationId: addTask
      summary: Add a task.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTask"}
      responses:
        "201":
          description: The new task.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
  /tasks/{id}:
    get:
      operationId: getTask
      summary: Read one task.
      parameters:
        - {name: id, in: path, required: true, description: Its number., schema: {type: integer}}
      responses:
        "200":
          description: The task.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
        "400": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Refused:
      description: Why the request was refused.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    NewTask:
      type: object
      required: [title]
      properties:
        title: {type: string, minLength: 1, maxLength: 80}
    Task:
      type: object
      required: [id, title]
      properties:
        id: {type: integer}
        title: {type: string}
    Problem:
      type: object
      required: [message]
      properties:
        message: {type: string}
