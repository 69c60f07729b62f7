# What a caller should do after a failure. Follows the wire format of flameox.
$defs:
  RecoveryAction:
    description: The next step to take after a failure.
    discriminator:
      propertyName: kind
      mapping:
        external: "#/$defs/RecoveryExternalAction"
        manual: "#/$defs/RecoveryManualAction"
        repeat_same_call: "#/$defs/RetryRecovery"
        tool: "#/$defs/RecoveryToolAction"
        wait_then_repeat: "#/$defs/RetryRecovery"
    oneOf:
      - $ref: "#/$defs/RetryRecovery"
      - $ref: "#/$defs/RecoveryToolAction"
      - $ref: "#/$defs/RecoveryManualAction"
      - $ref: "#/$defs/RecoveryExternalAction"

  RetryRecovery:
    title: RetryRecovery
    description: The fault should pass, so send the same call again.
    type: object
    additionalProperties: false
    required: [kind, retry_after_ms]
    properties:
      kind: {title: Kind, type: string, enum: [repeat_same_call, wait_then_repeat]}
      safe_to_repeat_same_call: {title: Safe To Repeat Same Call, type: boolean, const: true, default: true}
      retry_after_ms: {title: Retry After Ms, type: integer, minimum: 0}

  RecoveryToolAction:
    title: RecoveryToolAction
    description: &call_a_tool Call this tool, with exactly these arguments.
    type: object
    additionalProperties: false
    required: [tool_name]
    properties:
      kind: &tool_kind {title: Kind, type: string, const: tool, default: tool}
      safe_to_repeat_same_call: &not_safe {title: Safe To Repeat Same Call, type: boolean, const: false, default: false}
      retry_after_ms: &no_delay {title: Retry After Ms, type: "null", default: null}
      tool_name: {$ref: "#/$defs/ToolName"}
      arguments: &arguments {title: Arguments, type: object, additionalProperties: true}

  RecoveryManualAction:
    title: RecoveryManualAction
    description: No ready-made call helps, so follow the instruction.
    type: object
    additionalProperties: false
    required: [instruction]
    properties:
      kind: {title: Kind, type: string, const: manual, default: manual}
      safe_to_repeat_same_call: *not_safe
      retry_after_ms: *no_delay
      instruction: &instruction {title: Instruction, type: string, minLength: 1, maxLength: 500}
      missing_arguments: {title: Missing Arguments, type: array, items: {type: string}, default: []}

  RecoveryExternalAction:
    title: RecoveryExternalAction
    description: Something outside this server has to be put right first.
    type: object
    additionalProperties: false
    required: [instruction, system]
    properties:
      kind: {title: Kind, type: string, const: external, default: external}
      safe_to_repeat_same_call: *not_safe
      retry_after_ms: *no_delay
      instruction: *instruction
      system: {title: System, type: string, minLength: 1, maxLength: 100}

  ToolName:
    title: ToolName
    description: The tools that flameox's clients expect a recovery to name.
    type: string
    enum:
      - initialize_workspace
      - workload_configuration_status
      - configure_workload
      - list_capabilities
      - start_capability_setup
      - get_capability_setup
      - prepare_adapter
      - prepare_workload_dependencies
      - list_declared_workflows
      - get_declared_workflow
      - plan_fault_experiment
      - plan_capture
      - start_detached_capture
      - get_detached_capture
      - rebuild_catalog
      - list_runs
      - list_artifacts
      - preview_artifact
      - get_native_viewer_plan
      - import_artifact
      - import_xctrace
      - extract_perfetto
      - extract_memray
      - get_extraction
      - extract_nsight_systems
      - extract_nsight_compute
      - extract_compute_sanitizer
      - configure_inference_server
      - list_inference_configurations
      - plan_inference_scenario
      - execute_reduction
      - get_reduction
      - analyze_memory
      - analyze_nsight_compute

  # Clients of flameox reject a name outside ToolName, so other tools use the two forms below.
  GeneralRecoveryAction:
    description: The next step to take after a failure, which may be a call to any tool.
    oneOf:
      - $ref: "#/$defs/RetryRecovery"
      - $ref: "#/$defs/GeneralToolAction"
      - $ref: "#/$defs/RecoveryManualAction"
      - $ref: "#/$defs/RecoveryExternalAction"

  GeneralToolAction:
    description: *call_a_tool
    type: object
    additionalProperties: false
    required: [tool_name]
    properties:
      kind: *tool_kind
      safe_to_repeat_same_call: *not_safe
      retry_after_ms: *no_delay
      tool_name: {type: string, minLength: 1}
      arguments: *arguments
