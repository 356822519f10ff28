{{- $sqlite := not .Values.database.existingSecret }}
{{- if and $sqlite (gt (int .Values.replicas) 1) }}
{{- fail "more than one replica needs PostgreSQL: set database.existingSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "presync.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if $sqlite }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "presync.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "presync.selector" . | nindent 8 }}
        {{- range $key, $value := .Values.podLabels }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "presync.name" . }}
      automountServiceAccountToken: false
      # A Service named presync would otherwise set variables that begin with PRESYNC_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      {{- range $key, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "affinity" .Values.affinity }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: server
          {{- include "presync.container" . | nindent 10 }}
          args: [serve]
          ports:
            - {name: http, containerPort: 8080}
          env:
            {{- include "presync.database" . | nindent 12 }}
            - {name: PRESYNC_GITHUB_API_URL, value: {{ .Values.github.apiUrl | quote }}}
            - {name: PRESYNC_WORKERS, value: {{ .Values.workers | quote }}}
            - {name: PRESYNC_REVIEW_MIB, value: {{ .Values.reviewMiB | default 2048 | quote }}}
            - {name: PRESYNC_CACHE_GIB, value: {{ .Values.cacheGiB | quote }}}
            - {name: PRESYNC_LOG_FORMAT, value: json}
            {{- if or .Values.publicUrl .Values.ingress.host }}
            - {name: PRESYNC_PUBLIC_URL, value: {{ .Values.publicUrl | default (printf "https://%s" .Values.ingress.host) | quote }}}
            {{- end }}
            {{- with .Values.github.existingSecret }}
            - {name: PRESYNC_APP_ID, valueFrom: {secretKeyRef: {name: {{ . }}, key: app-id}}}
            - {name: PRESYNC_WEBHOOK_SECRET, valueFrom: {secretKeyRef: {name: {{ . }}, key: webhook-secret}}}
            - {name: PRESYNC_PRIVATE_KEY_FILE, value: /etc/presync/private-key}
            {{- end }}
            {{- with .Values.github.encryptionSecret }}
            - {name: PRESYNC_ENCRYPTION_KEY, valueFrom: {secretKeyRef: {name: {{ . }}, key: encryption-key}}}
            {{- end }}
            {{- if (.Values.credentials).existingSecret }}
            - {name: PRESYNC_CREDENTIALS_DIR, value: /etc/presync-credentials}
            {{- end }}
            {{- if (.Values.ca).existingConfigMap }}
            - {name: SSL_CERT_FILE, value: /etc/presync-ca/ca.crt}
            - {name: SSL_CERT_DIR, value: /etc/ssl/certs}
            {{- end }}
            {{- with .Values.allowRemote }}
            - {name: PRESYNC_ALLOW_REMOTE, value: {{ join "," . | quote }}}
            {{- end }}
            {{- with .Values.mirrors }}
            {{- $pairs := list }}
            {{- range $from, $to := . }}
            {{- $pairs = append $pairs (printf "%s=%s" $from $to) }}
            {{- end }}
            - {name: PRESYNC_MIRRORS, value: {{ join "," $pairs | quote }}}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if .Values.github.existingSecret }}
            - {name: key, mountPath: /etc/presync, readOnly: true}
            {{- end }}
            {{- if (.Values.credentials).existingSecret }}
            - {name: credentials, mountPath: /etc/presync-credentials, readOnly: true}
            {{- end }}
            {{- if (.Values.ca).existingConfigMap }}
            - {name: ca, mountPath: /etc/presync-ca, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- if .Values.schemaSync.enabled }}
        # Only this container gets the cluster's token: the server runs renderers on untrusted input.
        - name: schema-sync
          {{- include "presync.container" . | nindent 10 }}
          args:
            - schemas
            - sync
            - --watch
            - --cluster={{ .Values.schemaSync.cluster }}
            - --installation={{ int64 .Values.schemaSync.installation }}
            {{- with .Values.schemaSync.argoNamespace }}
            - --argo-namespace={{ . }}
            {{- end }}
          env:
            {{- include "presync.database" . | nindent 12 }}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: cluster-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
        {{- end }}
      volumes:
        - name: cache
          # The cache is trimmed every few minutes, so it needs room above its limit.
          emptyDir: {sizeLimit: {{ mul .Values.cacheGiB 2 }}Gi}
        - {name: tmp, emptyDir: {}}
        {{- if $sqlite }}
        - {name: data, persistentVolumeClaim: {claimName: {{ include "presync.name" . }}}}
        {{- end }}
        {{- with .Values.github.existingSecret }}
        - name: key
          secret:
            secretName: {{ . }}
            items: [{key: private-key, path: private-key}]
        {{- end }}
        {{- with (.Values.credentials).existingSecret }}
        - {name: credentials, secret: {secretName: {{ . }}}}
        {{- end }}
        {{- with (.Values.ca).existingConfigMap }}
        - name: ca
          configMap:
            name: {{ . }}
            items: [{key: {{ $.Values.ca.key | default "ca.crt" }}, path: ca.crt}]
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        {{- if .Values.schemaSync.enabled }}
        - name: cluster-token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
        {{- end }}
