# PostgreSQL is not included: put its DSN in the Secret `stash`. See docs/production.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - worker.yaml
  - network-policy.yaml
images:
  # Build the Dockerfile, push the image, and name it here.
  - name: stash
    newName: registry.example/stash
    newTag: "0.2.0"
