global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # By DNS, so that every replica of a Compose service is found.
  - job_name: stash
    dns_sd_configs:
      - { names: [server, worker], type: A, port: 9090 }
