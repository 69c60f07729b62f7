# The reply of a tool that failed. Follows the wire format of flameox.
$defs:
  FailurePayload:
    title: FailurePayload
    description: &failure The reply of a call that failed.
    type: object
    additionalProperties: false
    required: &failure_fields [ok, result, error]
    properties:
      ok: &ok {title: Ok, type: boolean, const: false}
      result: &result {title: Result, type: "null"}
      error: {$ref: "#/$defs/ErrorDetail"}

  ErrorDetail:
    title: ErrorDetail
    description: &detail What went wrong, and what to do next.
    type: object
    additionalProperties: false
    required: &detail_fields [code, message, retryable, details, remediation, run_id, recovery]
    properties:
      code: {$ref: "#/$defs/ErrorCode"}
      message: &message
        title: Message
        description: The cause, in words.
        type: string
      retryable: &retryable
        title: Retryable
        description: Whether the same call may succeed later.
        type: boolean
      details: &details
        title: Details
        description: Facts about the failure. The keys depend on the code.
        type: object
        additionalProperties: true
      remediation: &remediation
        title: Remediation
        description: What a person could change to remove the cause.
        type: array
        items: {type: string}
      run_id: &run_id
        title: Run Id
        description: The run that the failure concerns, if one was started.
        anyOf: [{type: string}, {type: "null"}]
      recovery: {$ref: "recovery.yaml#/$defs/RecoveryAction"}

  ErrorCode:
    title: ErrorCode
    description: The kind of failure, for programs to act on.
    type: string
    enum:
      - INVALID_ARGUMENTS
      - WORKSPACE_NOT_FOUND
      - WORKSPACE_INVALID
      - RUN_NOT_FOUND
      - CAPABILITY_UNAVAILABLE
      - INVALID_CAPTURE_PLAN
      - PLAN_ID_MISMATCH
      - PLAN_TOKEN_UNKNOWN
      - PLAN_TOKEN_EXPIRED
      - PLAN_TOKEN_CONSUMED
      - EXECUTION_REFUSED
      - PROCESS_FAILED
      - PROCESS_TIMEOUT
      - PROCESS_CANCELLED
      - ARTIFACT_TOO_LARGE
      - ARTIFACT_NOT_FOUND
      - ARTIFACT_INTEGRITY_FAILED
      - ARTIFACT_PARSE_FAILED
      - ADAPTER_INCOMPATIBLE
      - EVIDENCE_SCHEMA_MISMATCH
      - COMPARISON_INVALID
      - QUERY_BUDGET_EXCEEDED
      - STORAGE_QUOTA_EXCEEDED
      - WRITE_LOCK_TIMEOUT
      - LOCK_ORDER_VIOLATION
      - SENSITIVE_ARTIFACT_REFUSED
      - REVISION_CONFLICT
      - STALE_CURSOR
      - INTERNAL_ERROR

  # The same two, open to error codes and tool names that flameox does not have.
  GeneralFailurePayload:
    description: *failure
    type: object
    additionalProperties: false
    required: *failure_fields
    properties:
      ok: *ok
      result: *result
      error: {$ref: "#/$defs/GeneralErrorDetail"}

  GeneralErrorDetail:
    description: *detail
    type: object
    additionalProperties: false
    required: *detail_fields
    properties:
      code:
        description: The kind of failure, for programs to act on. New codes may appear.
        type: string
        pattern: ^[A-Z][A-Z0-9_]*$
      message: *message
      retryable: *retryable
      details: *details
      remediation: *remediation
      run_id: *run_id
      recovery: {$ref: "recovery.yaml#/$defs/GeneralRecoveryAction"}
