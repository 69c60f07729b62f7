# run_inference_scenario follows the wire format of flameox 0.1.15, so its clients work unchanged.
tools:
  - name: list_inference_configurations
    description: >-
      List the model servers and benchmark scenarios that this project configures. Start here to
      find a scenario name for plan_inference_scenario.
    annotations: {readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      properties: {}
      additionalProperties: false
    outputSchema:
      type: object
      oneOf:
        - $ref: "#/$defs/ConfigurationsReply"
        - $ref: ../shared/errors.yaml#/$defs/FailurePayload
      $defs:
        ConfigurationsReply:
          type: object
          additionalProperties: false
          required: [ok, result, error]
          properties:
            ok: {type: boolean, const: true}
            result: {$ref: "#/$defs/InferenceConfigurations"}
            error: {type: "null"}
        InferenceConfigurations:
          type: object
          additionalProperties: false
          required: [servers, scenarios]
          properties:
            servers: {type: array, items: {$ref: "types.yaml#/$defs/InferenceServer"}}
            scenarios: {type: array, items: {$ref: "types.yaml#/$defs/InferenceScenario"}}

  - name: plan_inference_scenario
    description: >-
      Plan one benchmark without running it. The reply shows the exact commands for review, and a
      token with which run_inference_scenario runs them, once.
    annotations: {readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      required: [scenario_name]
      properties:
        scenario_name:
          description: A scenario from list_inference_configurations.
          type: string
          minLength: 1
          maxLength: 100
        timeout_seconds:
          description: >-
            How long the run may take, counted from its start and including the server's start-up.
            By default 1800 for aiperf and 600 for the others.
          anyOf: [{type: number, exclusiveMinimum: 0, maximum: 86400}, {type: "null"}]
          default: null
    outputSchema:
      type: object
      oneOf:
        - $ref: "#/$defs/PlanReply"
        - $ref: ../shared/errors.yaml#/$defs/FailurePayload
      $defs:
        PlanReply:
          type: object
          additionalProperties: false
          required: [ok, result, error]
          properties:
            ok: {type: boolean, const: true}
            result: {$ref: "#/$defs/InferencePlan"}
            error: {type: "null"}
        InferencePlan:
          type: object
          additionalProperties: false
          required:
            [plan_id, plan_token, expires_at, command, working_directory, timeout_seconds, scenario, server]
          properties:
            plan_id:
              description: A digest of everything that the plan depends on. Equal plans share it.
              type: string
              pattern: ^sha256:[0-9a-f]{64}$
            plan_token:
              description: The secret that runs this plan, once.
              type: string
              pattern: ^[0-9a-f]{64}$
            expires_at:
              description: When the token stops working. A run that has begun goes on.
              type: string
              format: date-time
            command:
              description: The benchmark's program and arguments, exactly as they will run.
              type: array
              items: {type: string}
            working_directory: {type: string, description: Where every command runs.}
            timeout_seconds: {type: number, exclusiveMinimum: 0}
            scenario: {$ref: "types.yaml#/$defs/InferenceScenario"}
            server: {$ref: "types.yaml#/$defs/InferenceServer"}

  - name: run_inference_scenario
    description: >-
      Run a reviewed benchmark plan, once. It starts the model server if that is managed, checks
      its health and model, runs the planned command and cleans up. get_run gives the metrics.
    annotations: {readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false}
    inputSchema:
      title: run_inference_scenario_toolArguments
      type: object
      required: [plan_token]
      properties:
        plan_token:
          title: Plan Token
          description: The single-use token that plan_inference_scenario gave.
          type: string
          pattern: ^[0-9a-f]{64}$
        expected_plan_id:
          title: Expected Plan Id
          description: The id of the plan that was reviewed. Nothing runs if the plan is another.
          anyOf: [{type: string, pattern: "^sha256:[0-9a-f]{64}$"}, {type: "null"}]
          default: null
    outputSchema:
      title: ToolPayload[InferenceScenarioResult]
      type: object
      discriminator:
        propertyName: ok
        mapping:
          "False": "#/$defs/FailurePayload"
          "True": "#/$defs/SuccessPayload_InferenceScenarioResult_"
      oneOf:
        - $ref: "#/$defs/SuccessPayload_InferenceScenarioResult_"
        - $ref: ../shared/errors.yaml#/$defs/FailurePayload
      $defs:
        SuccessPayload_InferenceScenarioResult_:
          title: SuccessPayload[InferenceScenarioResult]
          type: object
          additionalProperties: false
          required: [ok, result, error]
          properties:
            ok: {title: Ok, type: boolean, const: true}
            error: {title: Error, type: "null"}
            result:
              title: InferenceScenarioResult
              description: How the benchmark's process ended, and where its files are.
              type: object
              additionalProperties: false
              required:
                [run_id, scenario_name, server_name, provider, health_ready, exploratory_reason, timed_out]
              properties:
                run_id: {title: Run Id, description: The argument for get_run., type: string}
                scenario_name: {title: Scenario Name, type: string}
                server_name: {title: Server Name, type: string}
                provider: {$ref: "types.yaml#/$defs/InferenceScenarioProvider"}
                termination: {$ref: "#/$defs/ProcessTermination"}
                output_path:
                  title: Output Path
                  description: The provider's own result file.
                  anyOf: [{type: string}, {type: "null"}]
                  default: null
                output_path_retained: {title: Output Path Retained, type: boolean, default: false}
                wall_time_ns:
                  title: Wall Time Ns
                  anyOf: [{type: integer, minimum: 0}, {type: "null"}]
                  default: null
                cancellation_cause:
                  anyOf: [{$ref: "#/$defs/ProcessCancellationCause"}, {type: "null"}]
                  default: null
                stdout_bytes: {title: Stdout Bytes, type: integer, minimum: 0, default: 0}
                stderr_bytes: {title: Stderr Bytes, type: integer, minimum: 0, default: 0}
                containment: {$ref: "#/$defs/ProcessContainment", default: broker}
                peak_rss_backend:
                  title: Peak Rss Backend
                  anyOf: [{type: string}, {type: "null"}]
                  default: null
                health_ready: {title: Health Ready, type: boolean}
                probed_model_ids:
                  title: Probed Model Ids
                  description: The models that the server offered.
                  type: array
                  items: {type: string}
                  maxItems: 64
                  default: []
                exploratory_reason:
                  title: Exploratory Reason
                  description: Why these figures are a first look and no proof.
                  type: string
                  minLength: 1
                  maxLength: 500
                limitations:
                  title: Limitations
                  description: What to bear in mind about this run, such as requests that failed.
                  type: array
                  items: {type: string}
                  maxItems: 16
                  default: []
                server_cleanup_complete:
                  title: Server Cleanup Complete
                  description: Whether a managed server has gone. Null for one that was already running.
                  anyOf: [{type: boolean}, {type: "null"}]
                  default: null
                artifact_ids: {title: Artifact Ids, type: array, items: {type: string}, default: []}
                artifact_run_ids: {title: Artifact Run Ids, type: array, items: {type: string}, default: []}
                oracle_status:
                  anyOf: [{$ref: "types.yaml#/$defs/OracleStatus"}, {type: "null"}]
                  default: null
                completed_at: {title: Completed At, type: string, format: date-time}
                timed_out: {title: Timed Out, type: boolean, readOnly: true}
        ProcessTermination:
          discriminator:
            propertyName: kind
            mapping:
              exited: "#/$defs/ExitedProcessTermination"
              signalled: "#/$defs/SignalledProcessTermination"
              unreported: "#/$defs/UnreportedProcessTermination"
          oneOf:
            - $ref: "#/$defs/UnreportedProcessTermination"
            - $ref: "#/$defs/ExitedProcessTermination"
            - $ref: "#/$defs/SignalledProcessTermination"
        UnreportedProcessTermination:
          title: UnreportedProcessTermination
          type: object
          additionalProperties: false
          properties:
            kind: {title: Kind, type: string, const: unreported, default: unreported}
        ExitedProcessTermination:
          title: ExitedProcessTermination
          type: object
          additionalProperties: false
          required: [exit_code]
          properties:
            kind: {title: Kind, type: string, const: exited, default: exited}
            exit_code: {title: Exit Code, type: integer, minimum: 0}
        SignalledProcessTermination:
          title: SignalledProcessTermination
          type: object
          additionalProperties: false
          required: [signal]
          properties:
            kind: {title: Kind, type: string, const: signalled, default: signalled}
            signal: {title: Signal, type: integer, exclusiveMinimum: 0}
        ProcessCancellationCause:
          title: ProcessCancellationCause
          type: string
          enum:
            - timeout
            - caller_cancelled
            - output_limit
            - io_failure
            - storage_reserve_exceeded
            - writable_limit_exceeded
            - memory_limit_exceeded
            - process_error
            - crash_recovery
        ProcessContainment:
          title: ProcessContainment
          type: string
          enum: [broker, process, process_group, systemd_scope]

  - name: get_run
    description: >-
      Report on one benchmark run: its status, failed requests, throughput, and percentiles of
      time to first token and latency. It also recovers the outcome of a run whose reply was lost.
    annotations: {readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false}
    inputSchema:
      type: object
      additionalProperties: false
      required: [run_id]
      properties:
        run_id:
          description: The id in the result or the error of run_inference_scenario.
          type: string
    outputSchema:
      type: object
      oneOf:
        - $ref: "#/$defs/RunReply"
        - $ref: ../shared/errors.yaml#/$defs/FailurePayload
      $defs:
        RunReply:
          type: object
          additionalProperties: false
          required: [ok, result, error]
          properties:
            ok: {type: boolean, const: true}
            result: {$ref: "#/$defs/InferenceRun"}
            error: {type: "null"}
        RunStatus:
          description: A run is interrupted when the process that ran it died first.
          type: string
          enum: [running, succeeded, failed, cancelled, interrupted]
        InferenceRun:
          type: object
          additionalProperties: false
          required:
            - run_id
            - plan_id
            - status
            - scenario_name
            - server_name
            - provider
            - started_at
            - finished_at
            - metrics
            - oracle_status
            - output_path
            - limitations
            - error
          properties:
            run_id: {type: string}
            plan_id: {type: string}
            status: {$ref: "#/$defs/RunStatus"}
            scenario_name: {type: string}
            server_name: {type: string}
            provider: {$ref: "types.yaml#/$defs/InferenceScenarioProvider"}
            started_at: {type: string, format: date-time}
            finished_at: {anyOf: [{type: string, format: date-time}, {type: "null"}]}
            metrics:
              description: Null until the provider has written its result.
              anyOf: [{$ref: "types.yaml#/$defs/InferenceMetrics"}, {type: "null"}]
            oracle_status:
              description: Null when no oracle ran.
              anyOf: [{$ref: "types.yaml#/$defs/OracleStatus"}, {type: "null"}]
            output_path:
              description: The provider's own result file.
              type: [string, "null"]
            limitations: {type: array, items: {type: string}}
            error:
              description: Why a failed run failed.
              anyOf: [{$ref: "../shared/errors.yaml#/$defs/ErrorDetail"}, {type: "null"}]
