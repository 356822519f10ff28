- id: presync
  name: presync
  description: Says what this commit will do once it is deployed. presync must be on the PATH.
  entry: presync review --base HEAD
  language: system
  pass_filenames: false
  # A commit that only deletes files has none to match.
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
