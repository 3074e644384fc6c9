# Put in the address of each service process. alerts.yml expects the job's name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: flashsale
    static_configs:
      - targets: ["127.0.0.1:8081"]
        labels: {role: node}
      - targets: ["127.0.0.1:8082"]
        labels: {role: coupon-sync}
      - targets: ["127.0.0.1:8083"]
        labels: {role: order-service}
