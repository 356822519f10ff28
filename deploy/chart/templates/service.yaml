apiVersion: v1
kind: Service
metadata:
  {{- include "presync.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "presync.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
