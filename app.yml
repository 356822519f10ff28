# The GitHub App that the set-up page creates, in GitHub's manifest format.
# The page adds the addresses of your server.
name: presync
description: Says, in the pull request, what a GitOps change will do after the merge.
public: false

default_permissions:
  checks: write # the check and its annotations
  contents: read # fetching commits; write access would let presync push
  issues: read # slash commands arrive as issue comments
  merge_queues: read # checking merge groups
  metadata: read # who has write access
  pull_requests: write # comments, reviews and reactions

# GitHub sends installation events, and requests to run a check again, to every App.
default_events:
  - issue_comment
  - merge_group
  - pull_request
  - pull_request_review_comment
  - push
