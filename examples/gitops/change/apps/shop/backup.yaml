apiVersion: example.com/v1
kind: Backup
metadata:
  name: orders
  labels:
    argocd.argoproj.io/sync-wave: "1"
spec:
  schedule: "0 3 * * *"
  volumes:
    - name: orders
