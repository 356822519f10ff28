apiVersion: v2
name: presync
description: Says, in the pull request, what a GitOps change will do after the merge
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
