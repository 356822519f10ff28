apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-settings
data:
  checkout: open
