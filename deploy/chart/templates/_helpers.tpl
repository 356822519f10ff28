{{- define "presync.name" -}}
{{- (contains "presync" .Release.Name | ternary .Release.Name (printf "%s-presync" .Release.Name)) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "presync.selector" -}}
app.kubernetes.io/name: presync
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "presync.metadata" -}}
name: {{ include "presync.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "presync.selector" . | nindent 2 }}
{{- end -}}

{{- define "presync.container" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "presync.database" -}}
- name: PRESYNC_DATABASE_URL
{{- with .Values.database.existingSecret }}
  valueFrom: {secretKeyRef: {name: {{ . }}, key: url}}
{{- else }}
  value: sqlite:/data/presync.db
{{- end }}
{{- end -}}
