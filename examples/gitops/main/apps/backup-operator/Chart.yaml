apiVersion: v2
name: backup-operator
version: 1.4.0
