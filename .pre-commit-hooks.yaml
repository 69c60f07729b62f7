- id: stipula-check
  name: stipula check
  description: Fails on a break that nothing acknowledges, on stale generated files and on drift.
  entry: stipula check
  language: python
  # A server's code can change its contract, and so can deleting a file.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
