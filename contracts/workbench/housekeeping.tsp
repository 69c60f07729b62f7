namespace Workbench;

/** Deletes the calls that have ended, and the messages, of a workspace. */
model PurgeRequest {
  /** Only what is older than this many days is deleted. */
  @minValue(0)
  @maxValue(36500)
  olderThanDays: int32;

  /** Only this server's calls and messages. */
  serverId?: ServerId;

  /** Whether the workspace's runs of that age are deleted too. */
  includeRuns?: boolean = false;
}

/** What a purge has deleted. */
model PurgeOutcome {
  /** The number of calls. */
  calls: int32;

  /** The number of runs. */
  runs: int32;
}
