# plan_automatic_collection follows the wire format of PerfLens (github.com/link0-o/PerfLens).
# The descriptions are ours, and so is execute_collection_plan.
tools:
  - name: plan_automatic_collection
    description: >-
      Plan one Linux perf collection from a running process, without collecting anything. The plan
      shows what would be collected and whether the project's policy allows it. If policy_status
      is allowed, pass plan_id to execute_collection_plan before expires_at. If it is denied,
      warnings says what to change.
    annotations:
      # Planning stores the plan, and each call gives a new one.
      readOnlyHint: false
      destructiveHint: false
      idempotentHint: false
      openWorldHint: false
    inputSchema:
      title: plan_automatic_collectionArguments
      type: object
      required: [pid]
      properties:
        pid:
          title: Pid
          description: The process to observe, by the ID that it has where the server runs.
          type: integer
          exclusiveMinimum: 0
        mode:
          title: Mode
          description: >-
            What to collect. record samples where CPU time goes; stat counts events; sched times
            each thread's waits for a CPU; lock times waits on user-space locks; off_cpu shows
            where threads leave the CPU. The last three are limited to 10 seconds and 64 MiB.
          type: string
          enum: [record, stat, sched, lock, off_cpu]
          default: record
        duration_seconds:
          title: Duration Seconds
          description: How long to collect. The policy usually sets a much lower limit.
          type: number
          exclusiveMinimum: 0
          maximum: 86400
          default: 10.0
        frequency_hz:
          title: Frequency Hz
          description: Samples per second of CPU time. Only record uses it.
          type: integer
          minimum: 1
          maximum: 10000
          default: 99
        call_graph:
          title: Call Graph
          description: >-
            How record finds stacks. fp needs frame pointers in the program; dwarf needs none but
            takes about 8 KB a sample; lbr needs a CPU that records branches.
          type: string
          enum: [fp, dwarf, lbr]
          default: dwarf
        events:
          title: Events
          description: >-
            The events that stat counts: 1 to 64 names, each one of those in the default. Other
            modes ignore it.
          type: array
          items: {type: string}
          default: [cycles, instructions, cache-references, cache-misses, branches, branch-misses]
        event_source:
          title: Event Source
          description: >-
            Which events record and stat may use. auto prefers hardware events and falls back to
            software ones; hardware_required fails without them; software_only never tries them,
            and ignores events.
          type: string
          enum: [auto, hardware_required, software_only]
          default: auto
        max_output_bytes:
          title: Max Output Bytes
          description: The largest file to write. Collection ends early when it is reached.
          type: integer
          exclusiveMinimum: 0
          default: 268435456
    outputSchema:
      title: CollectionPlanArtifact
      type: object
      additionalProperties: false
      required:
        - plan_id
        - mode
        - target_type
        - target_pid
        - target_uid
        - target_start_time_ticks
        - backend
        - duration_seconds
        - max_output_bytes
        - expires_at
        - policy_status
        - required_privilege
      properties:
        schema_version:
          title: Schema Version
          description: The version of this shape.
          type: string
          const: "1.0"
          default: "1.0"
        plan_id:
          title: Plan Id
          description: Names the plan, and lets whoever holds it execute the plan once.
          type: string
          pattern: "^plan-[a-f0-9]{20}$"
        mode:
          title: Mode
          description: What will be collected.
          type: string
          enum: [record, stat, sched, lock, off_cpu]
        target_type:
          title: Target Type
          description: The target is always one running process.
          type: string
          const: pid
        target_pid:
          title: Target Pid
          description: The target's process ID.
          type: integer
          exclusiveMinimum: 0
        target_uid:
          title: Target Uid
          description: The user that the target runs as.
          type: integer
          minimum: 0
        target_start_time_ticks:
          title: Target Start Time Ticks
          description: When the target started, in clock ticks since boot.
          type: integer
          exclusiveMinimum: 0
        target_runtime:
          title: Target Runtime
          description: docker when the target is in a container, otherwise host.
          type: string
          enum: [host, docker]
          default: host
        container_target:
          description: What identifies a target in a container.
          anyOf:
            - $ref: "#/$defs/ContainerCollectionTargetBinding"
            - type: "null"
          default: null
        backend:
          title: Backend
          description: What runs perf.
          type: string
          enum: [privileged_broker, direct]
        duration_seconds:
          title: Duration Seconds
          description: The longest that collection will last.
          type: number
          exclusiveMinimum: 0
          maximum: 86400
        frequency_hz:
          title: Frequency Hz
          description: Samples per second for record, otherwise null.
          anyOf:
            - {type: integer, minimum: 1, maximum: 10000}
            - type: "null"
          default: null
        call_graph:
          title: Call Graph
          description: How record finds stacks, otherwise null.
          anyOf:
            - {type: string, enum: [fp, dwarf, lbr]}
            - type: "null"
          default: null
        events:
          title: Events
          description: The events that stat tries first.
          type: array
          items: {type: string}
          default: []
        requested_event_source:
          title: Requested Event Source
          description: Which events the plan may use.
          type: string
          enum: [auto, hardware_required, software_only]
          default: auto
        fallback_allowed:
          title: Fallback Allowed
          description: Whether software events may stand in for missing hardware ones.
          type: boolean
          default: false
        fallback_events:
          title: Fallback Events
          description: The events that stat counts if it falls back.
          type: array
          items: {type: string}
          default: []
        record_event:
          title: Record Event
          description: The event that record tries first, otherwise null.
          anyOf:
            - {type: string, enum: [cycles, cpu-clock]}
            - type: "null"
          default: null
        fallback_record_event:
          title: Fallback Record Event
          description: The event that record samples if it falls back, otherwise null.
          anyOf:
            - {type: string, const: cpu-clock}
            - type: "null"
          default: null
        max_output_bytes:
          title: Max Output Bytes
          description: The largest file that will be written.
          type: integer
          exclusiveMinimum: 0
        expires_at:
          title: Expires At
          description: When the plan stops being usable, in ISO 8601 with a time zone.
          type: string
        policy_status:
          title: Policy Status
          description: Whether the project's policy lets this plan run.
          type: string
          enum: [allowed, denied]
        required_privilege:
          title: Required Privilege
          description: What the server still needs before the kernel will allow this collection.
          type: string
          enum: [none, cap_perfmon, cap_sys_admin_or_policy_change]
        warnings:
          title: Warnings
          description: Why the plan is denied and what to change, and anything else worth knowing.
          type: array
          items: {type: string}
          default: []
      $defs:
        ContainerCollectionTargetBinding:
          title: ContainerCollectionTargetBinding
          description: A containerised process, told apart without naming its container or image.
          type: object
          additionalProperties: false
          required:
            - target_id
            - target_kind
            - target_content_sha256
            - container_identity_sha256
            - image_identity_sha256
            - identity_fingerprint
            - container_pid
            - host_pid
            - host_uid
            - host_start_time_ticks
            - executable_name
            - namespace
            - cgroup
            - uid_mapping
            - adapter_recipe_id
            - adapter_sha256
          properties:
            target_id:
              title: Target Id
              description: A short name for this process in this container.
              type: string
              pattern: "^container-target-[a-f0-9]{20}$"
            target_kind:
              title: Target Kind
              description: Whether the container was found running, or started for the collection.
              type: string
              enum: [existing_container, managed_temporary_container]
            target_content_sha256:
              title: Target Content Sha256
              description: A digest of the other fields of this binding.
              type: string
              pattern: "^[a-f0-9]{64}$"
            container_identity_sha256:
              title: Container Identity Sha256
              description: A digest that is the same for all processes of the container.
              type: string
              pattern: "^[a-f0-9]{64}$"
            image_identity_sha256:
              title: Image Identity Sha256
              description: A digest of where the container's root file system comes from.
              type: string
              pattern: "^[a-f0-9]{64}$"
            identity_fingerprint:
              title: Identity Fingerprint
              description: A digest that no other process shares, even one with the same ID.
              type: string
              pattern: "^[a-f0-9]{64}$"
            container_pid:
              title: Container Pid
              description: The process ID inside the container.
              type: integer
              exclusiveMinimum: 0
            host_pid:
              title: Host Pid
              description: The process ID outside the container.
              type: integer
              exclusiveMinimum: 0
            host_uid:
              title: Host Uid
              description: The process's user outside the container.
              type: integer
              minimum: 0
            host_start_time_ticks:
              title: Host Start Time Ticks
              description: When the process started, in clock ticks since boot.
              type: integer
              exclusiveMinimum: 0
            executable_name:
              title: Executable Name
              description: The file name of the program that the process runs.
              type: string
              pattern: '^[^/\x00]{1,255}$'
            namespace:
              $ref: "#/$defs/ContainerCollectionNamespaceBinding"
            cgroup:
              $ref: "#/$defs/ContainerCollectionCgroupBinding"
            uid_mapping:
              title: Uid Mapping
              description: How the container's user relates to the server's.
              type: string
              enum: [rootless_same_uid, rootful_same_uid, rootful_cross_uid]
            rootful_risk_authorized:
              title: Rootful Risk Authorized
              description: Whether the policy allows this target although another user owns it.
              type: boolean
              default: false
            adapter_recipe_id:
              title: Adapter Recipe Id
              description: Whether the container was only read, or also managed.
              type: string
              enum: [local-docker-read-v1, local-docker-managed-v1]
            adapter_sha256:
              title: Adapter Sha256
              description: A digest of the method by which these facts were gathered.
              type: string
              pattern: "^[a-f0-9]{64}$"
        ContainerCollectionNamespaceBinding:
          title: ContainerCollectionNamespaceBinding
          description: The namespaces that the process lives in, each by its inode number.
          type: object
          additionalProperties: false
          required:
            - pid_namespace_inode
            - user_namespace_inode
            - mount_namespace_inode
            - cgroup_namespace_inode
          properties:
            pid_namespace_inode: {title: Pid Namespace Inode, type: integer, exclusiveMinimum: 0}
            user_namespace_inode: {title: User Namespace Inode, type: integer, exclusiveMinimum: 0}
            mount_namespace_inode:
              {title: Mount Namespace Inode, type: integer, exclusiveMinimum: 0}
            cgroup_namespace_inode:
              {title: Cgroup Namespace Inode, type: integer, exclusiveMinimum: 0}
        ContainerCollectionCgroupBinding:
          title: ContainerCollectionCgroupBinding
          description: The control group that the process belongs to.
          type: object
          additionalProperties: false
          required: [inode, identity_sha256]
          properties:
            version:
              title: Version
              description: The hierarchy that the group is in.
              type: string
              const: v2
              default: v2
            inode:
              title: Inode
              description: The inode number of the group's directory.
              type: integer
              exclusiveMinimum: 0
            identity_sha256:
              title: Identity Sha256
              description: A digest of the group's path and inode.
              type: string
              pattern: "^[a-f0-9]{64}$"

  - name: execute_collection_plan
    description: >-
      Execute an allowed plan from plan_automatic_collection, once. Attaches Linux perf to the very
      process that was planned for, and returns when collection ends, with the file and a summary
      of it. Refuses if that process has exited, even when another now has its ID.
    annotations:
      readOnlyHint: false
      destructiveHint: false
      idempotentHint: false
      openWorldHint: false
    inputSchema:
      type: object
      additionalProperties: false
      required: [plan_id]
      properties:
        plan_id:
          description: The plan_id that plan_automatic_collection gave.
          type: string
          pattern: "^plan-[a-f0-9]{20}$"
    outputSchema:
      type: object
      oneOf:
        - $ref: "#/$defs/CollectionPayload"
        - $ref: "../shared/errors.yaml#/$defs/GeneralFailurePayload"
      $defs:
        CollectionPayload:
          description: The reply of a collection that succeeded.
          type: object
          additionalProperties: false
          required: [ok, result, error]
          properties:
            ok: {type: boolean, const: true}
            result: {$ref: "#/$defs/Collection"}
            error: {type: "null"}
        Collection:
          description: What was collected.
          type: object
          required:
            - run_id
            - mode
            - target_pid
            - output_path
            - output_bytes
            - events
            - event_source
            - fallback_used
            - collected_seconds
            - ended_by
            - summary
            - warnings
          properties:
            run_id:
              description: Names this execution.
              type: string
            mode:
              description: The plan's mode.
              type: string
              enum: [record, stat, sched, lock, off_cpu]
            target_pid:
              description: The process that was observed.
              type: integer
              exclusiveMinimum: 0
            output_path:
              description: The file, on the server. It is CSV for stat, otherwise perf.data.
              type: string
            output_bytes:
              description: The size of the file, which is never above the plan's limit.
              type: integer
              minimum: 0
            events:
              description: The events that were really used, as the file names them.
              type: array
              items: {type: string}
            event_source:
              description: Whether the CPU or the kernel supplied those events.
              type: string
              enum: [hardware, software]
            fallback_used:
              description: Whether software events stood in for the planned hardware ones.
              type: boolean
            collected_seconds:
              description: How long the events were switched on.
              type: number
              minimum: 0
            ended_by:
              description: What ended the collection.
              type: string
              enum: [duration, target_exit, output_limit]
            summary:
              description: The file in brief.
              oneOf:
                - $ref: "#/$defs/ProfileSummary"
                - $ref: "#/$defs/CounterSummary"
                - $ref: "#/$defs/WaitSummary"
            warnings:
              description: What to keep in mind when reading the summary.
              type: array
              items: {type: string}
        ProfileSummary:
          description: Where CPU time went. Given by record.
          type: object
          required: [kind, samples, top_symbols]
          properties:
            kind: {type: string, const: profile}
            samples:
              description: The number of samples in the file.
              type: integer
              minimum: 0
            top_symbols:
              description: The functions that were running most often, hottest first.
              type: array
              items: {$ref: "#/$defs/HotSymbol"}
        HotSymbol:
          description: One function's share, without the functions that it calls.
          type: object
          required: [symbol, module, samples, percent]
          properties:
            symbol:
              description: The function's name, or [unknown] if its module has no symbols.
              type: string
            module:
              description: The program or library that holds it.
              type: string
            samples:
              description: The number of samples taken in it.
              type: integer
              exclusiveMinimum: 0
            percent:
              description: Its share of the sampled event.
              type: number
              minimum: 0
              maximum: 100
        CounterSummary:
          description: How often each event happened. Given by stat.
          type: object
          required: [kind, counters]
          properties:
            kind: {type: string, const: counters}
            counters:
              description: One entry for each event that perf was asked to count.
              type: array
              items: {$ref: "#/$defs/Counter"}
        Counter:
          description: One event's count.
          type: object
          required: [event, status, value, unit, running_percent]
          properties:
            event:
              description: The event's name. A suffix of :u means that the kernel is left out.
              type: string
            status:
              description: not_counted means that the target never ran while the counter did.
              type: string
              enum: [counted, not_counted, not_supported]
            value:
              description: The count, or null if there is none.
              type: [number, "null"]
            unit:
              description: The unit of the value, such as msec. Null for a plain count.
              type: [string, "null"]
            running_percent:
              description: Below 100, the counter was shared and the value is scaled up from this.
              type: [number, "null"]
        WaitSummary:
          description: Where threads waited. Given by sched, lock and off_cpu.
          type: object
          required: [kind, count, total_ms, top_waits]
          properties:
            kind: {type: string, const: waits}
            count:
              description: The number of waits that began during the collection.
              type: integer
              minimum: 0
            total_ms:
              description: Their time, summed over all threads.
              type: number
              minimum: 0
            top_waits:
              description: The groups that waited longest, by thread for sched, otherwise by stack.
              type: array
              items: {$ref: "#/$defs/WaitGroup"}
        WaitGroup:
          description: Waits with the same cause and place.
          type: object
          required: [cause, thread, stack, count, total_ms, longest_ms]
          properties:
            cause:
              description: A preempted thread was ready to run; a blocked one was not.
              type: string
              enum: [preempted, blocked, lock]
            thread:
              description: The thread's name and ID for sched, otherwise null.
              type: [string, "null"]
            stack:
              description: The functions that waited, innermost first. Empty for sched.
              type: array
              items: {type: string}
            count:
              description: The number of waits.
              type: integer
              exclusiveMinimum: 0
            total_ms:
              description: Their time together.
              type: number
              minimum: 0
            longest_ms:
              description: The time of the longest.
              type: number
              minimum: 0
