apiVersion: apps/v1
kind: Deployment
metadata:
  name: stash-server
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: stash
      app.kubernetes.io/component: server
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise add STASH_ variables of its own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: stash
          args: [serve, --host, 0.0.0.0, --http-port, "9090", --no-worker]
          env:
            - { name: STASH_LOG_FORMAT, value: json }
            # Without it, each pod would start a database of its own.
            - name: STASH_POSTGRES_DSN
              valueFrom:
                secretKeyRef: { name: stash, key: STASH_POSTGRES_DSN }
          envFrom:
            - secretRef: { name: stash }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: probes, containerPort: 9090 }
          # The ports open once the schema is migrated.
          startupProbe:
            httpGet: { path: /livez, port: probes }
            periodSeconds: 2
            failureThreshold: 300
          # Not /healthz: a restart does not bring a database back.
          livenessProbe:
            httpGet: { path: /livez, port: probes }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # Goes on serving until the Service has stopped sending requests.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: stash
spec:
  selector:
    app.kubernetes.io/name: stash
    app.kubernetes.io/component: server
  # An SSE client's messages must reach the pod that holds its stream.
  sessionAffinity: ClientIP
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stash-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stash
      app.kubernetes.io/component: server
