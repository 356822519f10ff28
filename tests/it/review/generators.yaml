# Each document is an ApplicationSet's spec, with the name of its Applications and an annotation
# that shows their parameters. THIS is the repository's address.
set: list
generators:
  - list:
      elements: [{id: a, values: {tier: x}}, {id: b, values: {tier: z}}]
name: list-{{id}}
shown: "{{ values.tier }} {{unknown}}"
---
set: selector
goTemplate: true
generators:
  - list:
      elements: [{id: a, tier: x}, {id: b, tier: z}]
      elementsYaml: "[{id: c, tier: x}]"
    selector:
      matchExpressions: [{key: tier, operator: In, values: [x]}]
name: selector-{{ .id }}
shown: '{{ .missing | default "none" }} {{ .missing }}'
---
set: folders
generators:
  - git:
      repoURL: THIS
      revision: HEAD
      directories: [{path: apps/*}, {path: apps/old-*, exclude: true}]
      values: {own: "is-{{path.basename}}"}
name: folder-{{path.basenameNormalized}}
shown: "{{path}} {{path[0]}} {{path.basename}} {{values.own}}"
---
set: folders-go
goTemplate: true
generators:
  - git: {repoURL: THIS, revision: HEAD, pathParamPrefix: own, directories: [{path: apps/*}]}
name: go-{{ .own.path.basenameNormalized }}
shown: '{{ index .own.path.segments 1 | upper }} {{ .own.path.path | replace "/" "-" | trunc 7 }}'
---
set: files
generators:
  - git: {repoURL: THIS, revision: HEAD, files: [{path: envs/*/env.yaml}]}
name: file-{{env.name}}
shown: "{{env.size}} {{env.zones.0}} {{path}} {{path.filename}} {{path[1]}}"
---
set: files-go
goTemplate: true
goTemplateOptions: [missingkey=error]
generators:
  - git: {repoURL: THIS, revision: HEAD, files: [{path: envs/**/env.yaml}]}
name: file-go-{{ .env.name }}
shown: >-
  {{ join "," .env.zones }} {{ dig "env" "tier" "none" . }} {{ hasKey .env "size" }}
  {{ .path.path | splitList "/" | last | title }} {{ .app | trimPrefix "old-" | quote }}
  {{ ternary "p" "t" (eq .env.name "prod") }} {{ .env.zones | toJson }} {{ normalize "A_b" }}
templatePatch: |
  {{- if eq .env.name "prod" }}
  spec:
    destination:
      namespace: {{ .app }}
  {{- end }}
---
set: file-of-many
generators:
  - git: {repoURL: THIS, revision: HEAD, files: [{path: envs/many.json}]}
name: many-{{name}}
shown: "{{path.filenameNormalized}}"
---
set: clusters
generators:
  - clusters: {}
name: cluster-{{nameNormalized}}
shown: "{{name}} {{server}} {{metadata.labels.tier}}"
---
set: clusters-go
goTemplate: true
generators:
  - clusters:
      selector: {matchLabels: {tier: prod}}
      values: {where: "{{ .metadata.annotations.zone }}"}
name: chosen-{{ .nameNormalized }}
shown: "{{ .values.where }}"
---
set: matrix
goTemplate: true
generators:
  - matrix:
      generators:
        - git: {repoURL: THIS, revision: HEAD, files: [{path: envs/**/env.yaml}]}
        - clusters:
            selector: {matchLabels: {tier: "{{ .env.name }}"}}
name: matrix-{{ .app }}-{{ .nameNormalized }}
shown: "{{ .server }}"
---
set: merge
generators:
  - merge:
      mergeKeys: [server]
      generators:
        - clusters: {values: {size: small}}
        - list:
            elements: [{server: "https://prod.invalid", values.size: large}, {server: other}]
name: merge-{{nameNormalized}}
shown: "{{values.size}}"
---
set: nested
goTemplate: true
generators:
  - matrix:
      generators:
        - list: {elements: [{id: a}, {id: b}]}
        - merge:
            mergeKeys: [key]
            generators:
              - list: {elements: [{key: k, values: {one: "1", two: "1"}}]}
              - list: {elements: [{key: k, values: {two: "2"}}]}
name: nested-{{ .id }}
shown: "{{ .values.one }}{{ .values.two }}"
