{{- with .Values.ingress }}
{{- if .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "presync.metadata" $ | nindent 2 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        # Metrics and health stay inside the cluster.
        paths:
          {{- range list "/webhook" "/setup" "/reports" "/schemas" }}
          - path: {{ . }}
            pathType: Prefix
            backend: {service: {name: {{ include "presync.name" $ }}, port: {name: http}}}
          {{- end }}
{{- end }}
{{- end }}
