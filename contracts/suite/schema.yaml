$schema: https://json-schema.org/draft/2020-12/schema
title: Suite
description: Behavioural tests of MCP servers and HTTP services, for `stipula test`.
type: object
required: [servers, testCases]
additionalProperties: false
properties:
  $schema:
    description: Tells an editor where this schema is. Stipula ignores it.
    type: string
  format:
    description: The version of the suite format.
    const: 1
  id:
    description: Identifies the suite in its runs. The default is the file's name.
    $ref: ../workbench/main.tsp#/$defs/SuiteId
  name:
    description: A name for people. The default is the id.
    type: string
  description:
    description: What the suite is for.
    type: string
  timeoutMs:
    description: The timeout of test cases that give none.
    $ref: "#/$defs/Timeout"
    default: 30000
  servers:
    description: How to reach each server, by its id.
    type: object
    minProperties: 1
    propertyNames:
      $ref: ../workbench/main.tsp#/$defs/ServerId
    additionalProperties:
      anyOf:
        - $ref: ../workbench/main.tsp#/$defs/ServerConfiguration
        - $ref: "#/$defs/HttpService"
        - $ref: "#/$defs/Application"
  allowEffects:
    description: >-
      For each server id, the tools that may be called although they are not annotated read-only:
      a list of names, or true for all. For an HTTP service, the unsafe requests that may be sent:
      a list of methods, each alone or with a path, or true for all.
    type: object
    additionalProperties:
      type: [boolean, array]
      items: {type: string}
  testCases:
    description: The test cases, in the order in which they start.
    type: array
    minItems: 1
    items:
      $ref: "#/$defs/Case"

$defs:
  Timeout:
    description: How long to wait for a result, in milliseconds.
    type: integer
    minimum: 1
    maximum: 3600000

  Pointer:
    description: A JSON Pointer into the tool's whole result, or into a response's status, headers and body. The default is all of it.
    type: string
    pattern: ^(/([^~]|~[01])*)?$

  AssertionId:
    description: Identifies the assertion in its test case. The default is its kind and position.
    type: string

  Headers:
    description: >-
      Headers for every request: by name, where ${NAME} stands for an environment variable, or as a
      list of references to secrets.
    anyOf:
      - type: object
        additionalProperties: {type: string}
      - type: array
        items:
          $ref: ../workbench/main.tsp#/$defs/HeaderSecretReference

  ContractFile:
    description: >-
      The OpenAPI document that responses must keep to, from the suite's folder. The default is the
      one that the service publishes.
    type: string
    minLength: 1

  HttpService:
    description: An HTTP service that is running.
    type: object
    required: [transport, endpoint]
    additionalProperties: false
    properties:
      transport: {const: http}
      endpoint:
        description: The URL that each request's path follows.
        type: string
        minLength: 1
      headers: {$ref: "#/$defs/Headers"}
      contract: {$ref: "#/$defs/ContractFile"}
      document:
        description: The path at which the service publishes its document, if it is no usual one.
        type: string
        pattern: ^/([^/\\]|$)

  Application:
    description: An ASGI application that is served from Stipula's own process.
    type: object
    required: [transport, implementation]
    additionalProperties: false
    properties:
      transport: {const: asgi}
      implementation:
        description: The application, or a function that returns it, as module:attribute.
        type: string
        minLength: 1
      headers: {$ref: "#/$defs/Headers"}
      contract: {$ref: "#/$defs/ContractFile"}

  Request:
    description: One HTTP request. In it, {{name}} stands for a value that was captured earlier.
    type: object
    required: [method, path]
    additionalProperties: false
    not: {required: [body, text]}
    properties:
      method:
        description: The method, in capitals.
        type: string
        pattern: ^[A-Z-]+$
      path:
        description: The path, with its query if it has one.
        type: string
        pattern: ^/
      headers:
        description: More headers. The server's own replace those of the same name.
        type: object
        additionalProperties: {type: string}
      body:
        description: A body to send as JSON.
      text:
        description: A body to send as it is. Name its media type under headers.
        type: string
      anonymous:
        description: Whether to leave out the server's headers, which hold its credentials.
        type: boolean
      capture:
        description: In a setup step, names for the parts of the response that later steps use.
        type: object
        propertyNames: {pattern: "^[A-Za-z0-9_]+$"}
        additionalProperties: {$ref: "#/$defs/Pointer"}

  Case:
    description: One call of a tool or one HTTP request, and what must be true of it.
    type: object
    required: [id, serverId]
    additionalProperties: false
    properties:
      id:
        description: Identifies the test case, in this suite and between runs.
        $ref: ../workbench/main.tsp#/$defs/TestCaseId
      serverId:
        description: The server to call.
        $ref: ../workbench/main.tsp#/$defs/ServerId
      name:
        description: A name for people. The default is the id.
        type: string
      description:
        description: What the test case is for.
        type: string
      toolName:
        description: For an MCP server, the tool to call.
        type: string
        minLength: 1
      arguments:
        description: Its arguments, which are sent whether or not they fit its input schema.
        type: object
      request:
        description: For an HTTP service, the request to send.
        $ref: "#/$defs/Request"
      setup:
        description: Requests that are sent first, in their order. Each must succeed.
        type: array
        items: {$ref: "#/$defs/Request"}
      needsContract:
        description: Whether it is an error if no contract is there to check the response against.
        type: boolean
      timeoutMs:
        description: How long to wait for the result. The default is the suite's.
        $ref: "#/$defs/Timeout"
      tags:
        description: Labels to select it by.
        type: array
        items: {type: string}
      assertions:
        description: What must be true of the call. The default is that it succeeds.
        type: array
        minItems: 1
        items:
          $ref: "#/$defs/Check"

  Check:
    description: An assertion of the workbench whose id may be left out.
    oneOf:
      - $ref: "#/$defs/StatusCheck"
      - $ref: "#/$defs/ValueCheck"
      - $ref: "#/$defs/SchemaCheck"
      - $ref: "#/$defs/PatternCheck"
      - $ref: "#/$defs/LatencyCheck"

  StatusCheck:
    description: The call ends in one of some states.
    type: object
    required: [kind, expected]
    additionalProperties: false
    properties:
      id: {$ref: "#/$defs/AssertionId"}
      kind: {const: status}
      expected:
        description: The states that pass.
        type: array
        minItems: 1
        items:
          $ref: ../workbench/main.tsp#/$defs/ExecutionStatus

  ValueCheck:
    description: A value equals the expected one (exact), or holds it and perhaps more (partial).
    type: object
    required: [kind, expected]
    additionalProperties: false
    properties:
      id: {$ref: "#/$defs/AssertionId"}
      kind: {enum: [exact, partial]}
      path: {$ref: "#/$defs/Pointer"}
      expected:
        description: The value, or the part of it that must be there.

  SchemaCheck:
    description: A value fits a JSON Schema.
    type: object
    required: [kind, schema]
    additionalProperties: false
    properties:
      id: {$ref: "#/$defs/AssertionId"}
      kind: {const: schema}
      path: {$ref: "#/$defs/Pointer"}
      schema:
        description: The schema to fit. It can refer only to its own parts.
        type: [object, boolean]

  PatternCheck:
    description: A text holds a match of a regular expression.
    type: object
    required: [kind, pattern]
    additionalProperties: false
    properties:
      id: {$ref: "#/$defs/AssertionId"}
      kind: {const: pattern}
      path: {$ref: "#/$defs/Pointer"}
      pattern:
        description: The expression, in ECMAScript syntax.
        type: string
      flags:
        description: i ignores letter case, m anchors at lines, s lets a dot match a line break.
        type: string
        pattern: ^[gimsu]*$

  LatencyCheck:
    description: The call is quick enough.
    type: object
    required: [kind, maxDurationMs]
    additionalProperties: false
    properties:
      id: {$ref: "#/$defs/AssertionId"}
      kind: {const: latency}
      maxDurationMs:
        description: The longest time that passes.
        $ref: ../workbench/main.tsp#/$defs/DurationMs
