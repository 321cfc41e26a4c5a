apiVersion: apps/v1
kind: Deployment
metadata:
  name: stash-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: stash
      app.kubernetes.io/component: worker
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
        - name: worker
          image: stash
          args: [worker, --host, 0.0.0.0, --http-port, "9090"]
          env:
            - { name: STASH_LOG_FORMAT, value: json }
            # Without it, each pod would start a database of its own.
            - name: STASH_POSTGRES_DSN
              valueFrom:
                secretKeyRef: { name: stash, key: STASH_POSTGRES_DSN }
          envFrom:
            - secretRef: { name: stash }
          ports:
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
          resources:
            requests: { cpu: 250m, memory: 400Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
