apiVersion: 1
providers:
  - name: Stash
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
