{{- if not .Values.database.existingSecret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "presync.metadata" . | nindent 2 }}
  annotations:
    # It may hold the only copy of the App's key.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.database.storageClassName }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.database.storage }}}
{{- end }}
