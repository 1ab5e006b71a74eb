# Two sandbox pools. docs/terraform.md says how to install the provider.

terraform {
  required_providers {
    fleets = {
      source = "bellows.dev/bellows/fleets"
    }
  }
}

# Reads CYCLOPS_ENDPOINT, CYCLOPS_TOKEN_URL, CYCLOPS_CLIENT_ID and CYCLOPS_CLIENT_SECRET.
provider "fleets" {}

# Always two virtual machines.
resource "fleets_pool" "desktops" {
  name                 = "desktops"
  replicas             = 2
  cpu_cores            = 2
  memory               = "4Gi"
  container_disk_image = "quay.io/containerdisks/ubuntu:24.04"
}

# As many gVisor pods as there are claims, and one more.
resource "fleets_pool" "agents" {
  name                 = "agents"
  runtime              = "gvisor"
  cpu_cores            = 1
  memory               = "512Mi"
  container_disk_image = "nginx:1.27"
  readiness_probe_json = jsonencode({ tcpSocket = { port = 80 } })

  service {
    name        = "server"
    target_port = 80
  }

  autoscaling {
    initial_pool_size = 1
    max_pool_size     = 10
    spares            = 1
  }
}

output "agents_template" {
  description = "What a claim names in sandboxTemplateRef."
  value       = fleets_pool.agents.template_name
}
