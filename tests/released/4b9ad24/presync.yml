roots: [platform/*]
exclude: [sandbox]
diffMode: server-side-apply
clusters:
  prod:
    server: https://prod.example.com
    kubernetesVersion: "1.33"
    labels: {tier: prod}
    paths: [platform/prod]
plugins:
  kustomized-helm: kustomize
rules:
  wave/misplaced: {severity: warning, paths: [app, platform], exclude: [app/drafts.yaml]}
  load/hot-policy: {severity: "off"}
failOn: warning
strict: true
