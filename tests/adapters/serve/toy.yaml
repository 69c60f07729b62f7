tools:
  - name: add
    title: Add
    description: "  Kept\n  as written.  "
    annotations: {readOnlyHint: true}
    _meta: {team: maths}
    inputSchema:
      type: object
      additionalProperties: false
      required: [firstTerm]
      properties:
        firstTerm: {type: integer}
        secondTerm: {type: [integer, "null"], default: null}
    outputSchema:
      type: object
      additionalProperties: false
      required: [totalSum]
      properties:
        totalSum: {type: integer, maximum: 100}
        note: {type: string}
  - name: wait
    inputSchema: &waiting
      type: object
      required: [marker]
      properties:
        marker: {type: string}
  - name: wait_async
    inputSchema: *waiting
  - name: fail
    inputSchema:
      type: object
      required: [how]
      properties:
        how: {type: string}
    outputSchema:
      type: object
      required: [ok]
      properties:
        ok: {type: boolean}
