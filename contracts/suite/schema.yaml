$schema: https://json-schema.org/draft/2020-12/schema
title: Suite
description: Behavioural tests of MCP servers, for `stipula test`.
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
      $ref: ../workbench/main.tsp#/$defs/ServerConfiguration
  allowEffects:
    description: >-
      For each server id, the tools that may be called although they are not annotated read-only:
      a list of names, or true for all.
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
    description: A JSON Pointer into the tool's whole result. The default is all of it.
    type: string
    pattern: ^(/([^~]|~[01])*)?$

  AssertionId:
    description: Identifies the assertion in its test case. The default is its kind and position.
    type: string

  Case:
    description: One call of a tool, and what must be true of it.
    type: object
    required: [id, serverId, toolName]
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
        description: The tool to call.
        type: string
        minLength: 1
      arguments:
        description: Its arguments, which are sent whether or not they fit its input schema.
        type: object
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
