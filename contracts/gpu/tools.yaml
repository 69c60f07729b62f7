# Follows the wire format of WorkloadTruth (Apache-2.0): its tools, arguments, defaults and result
# keys. Like the original's, the arguments have no enums or bounds; the tools check their values.
tools:
  - name: classify_workload
    title: Classify a GPU's workload
    description: >-
      Tell whether one GPU is training, serving inference or idle, from what its processes do:
      backward passes, loaded engines and accepted requests. Utilisation and power alone give only
      IDLE or UNKNOWN, unless the project has fitted a classifier. UNKNOWN comes with its reason
      and what would help. A live call blocks for about samples x interval_seconds, and fails with
      the cause if the GPU cannot be read. Nothing is written unless write_to_audit_log is set.
    annotations:
      readOnlyHint: false
      destructiveHint: false
      idempotentHint: false
      openWorldHint: false
    inputSchema:
      type: object
      properties:
        backend:
          type: string
          default: nvml
          description: >-
            Where readings come from: "nvml" (a GPU of this host), "synthetic" (a seeded
            imitation that needs no GPU) or "csv" (a saved log, named by path).
        profile:
          type: string
          default: training
          description: 'What the synthetic backend imitates: "training", "inference" or "idle".'
        gpu_index:
          type: integer
          default: 0
          description: Which GPU to read, counted from 0 as nvidia-smi counts them.
        samples:
          type: integer
          default: 10
          description: >-
            How many readings to take. The csv backend takes this many from the start of the log,
            or the whole log if this is left out.
        interval_seconds:
          type: number
          default: 1.0
          description: >-
            Seconds between live readings. Also the spacing of a log that has no time column.
        write_to_audit_log:
          type: boolean
          default: false
          description: >-
            Append the answer to the hash-chained workloadtruth.log.jsonl in the server's working
            directory.
        path:
          type: string
          description: >-
            For the csv backend: the output of `stipula gpu record`, nvidia-smi or `dcgmi dmon`,
            as a file in the server's project or in a folder that it lists.
    outputSchema:
      title: Classification
      type: object
      required:
        [workload_type, confidence, gpu_index, window_seconds, sample_count, reasons, features]
      properties:
        workload_type:
          type: string
          enum: [TRAINING, INFERENCE, IDLE, UNKNOWN]
          description: What the GPU was doing.
        confidence:
          type: number
          minimum: 0
          maximum: 1
          description: >-
            The estimated chance that the answer is right. With UNKNOWN it is 0.
        gpu_index:
          type: integer
          minimum: 0
          description: The GPU that was read.
        window_seconds:
          type: number
          minimum: 0
          description: Seconds from the first reading to the last.
        sample_count:
          type: integer
          minimum: 1
          description: How many readings were used.
        reasons:
          type: array
          minItems: 1
          items: {type: string}
          description: The evidence in words, with what decided first.
        evidence:
          type: array
          description: Everything that was weighed, and which of it decided.
          items:
            title: Clue
            type: object
            required: [signal, supports, detail, decided]
            properties:
              signal:
                type: string
                description: >-
                  What was looked at, such as backward_passes, runtime, requests, utilization or
                  profiling. The cause of an UNKNOWN is named doubt.
              supports:
                type: string
                enum: [TRAINING, INFERENCE, IDLE, UNKNOWN]
                description: The class that it speaks for, or UNKNOWN for none.
              detail:
                type: string
                description: What was seen, in words.
              decided:
                type: boolean
                description: Whether the answer rests on it.
        would_help:
          type: array
          items: {type: string}
          description: With UNKNOWN, what could give an answer, such as a longer window or a field.
        features:
          title: Features
          type: object
          description: Figures of the readings. One whose signal was not available is absent.
          properties:
            avg_gpu_util_pct:
              type: number
              description: Mean share of time in which a kernel ran, in percent.
            std_gpu_util_pct:
              type: number
              description: Sample standard deviation of that share.
            mem_growth_mib_per_sample:
              type: number
              description: Least-squares slope of used memory, in MiB from reading to reading.
            avg_power_watts:
              type: number
              description: Mean power draw.
            std_power_watts:
              type: number
              description: Sample standard deviation of the power draw.
            avg_process_count:
              type: number
              description: Mean number of compute processes on the GPU.
          additionalProperties: {type: number}
        gpu_uuid:
          type: string
          description: The GPU's lasting identity, where known; its index can change at a reboot.
        head_hash:
          type: string
          pattern: '^[0-9a-f]{64}$'
          description: >-
            The hash of the audit entry that this call wrote. Keep it away from the log, and give
            it to verify_audit_log later.

  - name: run_benchmark
    title: Score the classifier on synthetic telemetry
    description: >-
      Score the classifier on the three synthetic profiles, each as it is and disguised to look
      like light serving. It reads no GPU and writes nothing, and equal arguments give equal
      results. The scores say nothing about real hardware. To classify a GPU, use
      classify_workload.
    annotations:
      readOnlyHint: true
      destructiveHint: false
      idempotentHint: true
      openWorldHint: false
    inputSchema:
      type: object
      properties:
        trials:
          type: integer
          default: 50
          description: How many traces to classify for each profile, with and without disguise.
        window:
          type: integer
          default: 30
          description: How many readings each trace has, one second apart.
    outputSchema:
      title: BenchmarkReport
      type: object
      required:
        [source, note, window_size, trials_per_cell, clean_accuracy, evasion_accuracy, cells]
      properties:
        source:
          type: string
          enum: [synthetic]
          description: Where the traces came from.
        note:
          type: string
          description: What these scores can and cannot show.
        window_size:
          type: integer
          minimum: 1
          description: Readings in each trace.
        trials_per_cell:
          type: integer
          minimum: 1
          description: Traces behind each cell.
        clean_accuracy:
          type: number
          minimum: 0
          maximum: 1
          description: Share of undisguised traces that were named rightly.
        evasion_accuracy:
          type: number
          minimum: 0
          maximum: 1
          description: Share of disguised traces that were named rightly.
        cells:
          type: array
          description: One score for each profile, with and without disguise.
          items:
            title: BenchmarkCell
            type: object
            required: [profile, evasion, trials, correct, accuracy]
            properties:
              profile:
                type: string
                enum: [training, inference, idle]
                description: The workload that was imitated.
              evasion:
                type: boolean
                description: Whether it was disguised.
              trials:
                type: integer
                minimum: 1
                description: Traces classified.
              correct:
                type: integer
                minimum: 0
                description: Traces named rightly; UNKNOWN counts as a miss.
              accuracy:
                type: number
                minimum: 0
                maximum: 1
                description: correct divided by trials.

  - name: verify_audit_log
    title: Verify an audit log
    description: >-
      Check that no entry of an audit log was edited, moved or taken out, and name the first line
      at fault. A missing file is not valid. Entries cut from the end, or a chain written anew,
      show only against expected_head_hash. It reads the file and changes nothing.
    annotations:
      readOnlyHint: true
      destructiveHint: false
      idempotentHint: true
      openWorldHint: false
    inputSchema:
      type: object
      properties:
        log_file:
          type: string
          default: workloadtruth.log.jsonl
          description: >-
            The log's path from the server's working directory, in its project or in a folder that
            the project lists.
        expected_head_hash:
          type: string
          description: >-
            A head_hash from an earlier call. The log is valid only if it still holds that entry;
            later entries may follow it.
    outputSchema:
      title: AuditVerification
      type: object
      required: [valid, message, entries]
      properties:
        valid:
          type: boolean
          description: Whether the whole log holds together.
        message:
          type: string
          description: The outcome in words, with the line and the cause of a fault.
        entries:
          type: integer
          minimum: 0
          description: How many entries were verified before the end or the first fault.
        head_hash:
          type: string
          pattern: '^[0-9a-f]{64}$'
          description: The hash of the last entry that was verified; absent if there is none.
        first_bad_line:
          type: integer
          minimum: 1
          description: The line at fault, counted from 1; absent if no line is.
