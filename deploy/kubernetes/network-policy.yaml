# Port 9090 takes no key and its metrics name namespaces, so only Prometheus may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stash
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: stash
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8080 }]
    - ports: [{ port: 9090 }]
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
