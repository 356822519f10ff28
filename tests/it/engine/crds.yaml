# Between them these use every part of a structural schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pipelines.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pipeline, plural: pipelines}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {phase: {type: string, default: New}}}
            spec:
              type: object
              required: [steps, engine]
              properties:
                engine:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: self == oldSelf, message: cannot change}]
                mode: {type: string, enum: [Fast, Careful], default: Fast}
                note: {type: string, nullable: true}
                timeout:
                  type: string
                  format: duration
                  x-kubernetes-validations: [{rule: "self <= duration('2h')"}]
                retry:
                  type: object
                  default: {}
                  properties:
                    limit: {type: integer, minimum: 0, maximum: 10, default: 2}
                    factor: {type: number, minimum: 1, multipleOf: 2}
                selector:
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: {name: {type: string}, scope: {type: string, default: local}}
                steps:
                  type: array
                  minItems: 1
                  maxItems: 5
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, pattern: '^[a-z][-\w]*$', maxLength: 30}
                      weight: {type: integer, format: int32, default: 1}
                      size: {x-kubernetes-int-or-string: true}
                      with: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      env: {type: object, additionalProperties: {type: string}, maxProperties: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [members]
              x-kubernetes-validations:
                - {rule: "!has(self.min) || !has(self.max) || self.min <= self.max", message: min is above max}
                - {rule: "!has(self.namespace) || self.namespace != 'db-1'", fieldPath: .namespace}
              properties:
                min: {type: integer}
                max: {type: integer, minimum: 0, exclusiveMinimum: true}
                namespace: {type: string, maxLength: 63}
                since: {type: string, format: date-time}
                key: {type: string, format: byte}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                quorum:
                  type: object
                  properties: {reads: {type: integer}, writes: {type: integer}}
                  x-kubernetes-validations: [{rule: "self.reads > 0 || self.writes > 0"}]
                source:
                  type: object
                  oneOf: [{required: [url]}, {required: [address]}]
                  properties: {url: {type: string}, address: {type: string, format: ipv4}}
                members:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations: [{rule: "self.all(m, !m.name.startsWith('a'))"}]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, maxLength: 40}
                      role: {type: string, default: worker}
                      disk:
                        type: integer
                        x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]
                      ports: {type: array, items: {type: object, properties: {protocol: {type: string, default: TCP}}}}
