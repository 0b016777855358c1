apiVersion: v1
kind: Service
metadata: {name: prefect}
spec:
  selector: {app.kubernetes.io/name: prefect}
  ports: [{name: http, port: 4200}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: prefect}
spec:
  replicas: 1
  # Two servers would need a message broker between them.
  strategy: {type: Recreate}
  selector: {matchLabels: {app.kubernetes.io/name: prefect}}
  template:
    metadata: {labels: {app.kubernetes.io/name: prefect}}
    spec:
      securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
        - name: main
          image: coablate-flows
          command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
          envFrom:
            - configMapRef: {name: prefect}
          env:
            - name: PREFECT_SERVER_DATABASE_CONNECTION_URL
              value: postgresql+asyncpg://prefect@postgres:5432/prefect
            - {name: PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT, value: "60"}
            - {name: PREFECT_SERVER_DATABASE_TIMEOUT, value: "60"}
            - {name: PREFECT_SERVER_ANALYTICS_ENABLED, value: "false"}
            - {name: PREFECT_SERVER_CORS_ALLOWED_ORIGINS, value: ""}
            - {name: PREFECT_SERVER_UI_API_URL, value: /api}
            - {name: PREFECT_SERVER_UI_STATIC_DIRECTORY, value: /data/ui}
            - {name: PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT, value: "false"}
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: coablate, key: postgres_password}}
            - name: PREFECT_SERVER_API_AUTH_STRING
              valueFrom: {secretKeyRef: {name: coablate, key: coablate_prefect_auth}}
          ports: [{name: http, containerPort: 4200}]
          startupProbe: {httpGet: {path: /api/health, port: http}, periodSeconds: 5, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /api/health, port: http}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /api/health, port: http}, timeoutSeconds: 10, failureThreshold: 6}
          resources: {requests: {cpu: 500m, memory: 1Gi}}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
