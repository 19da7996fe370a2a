apiVersion: v1
kind: Service
metadata: {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  selector: {{- include "holdfast.selector" . | nindent 4 }}
  ports: [{name: http, port: 8080, targetPort: http}]
