terraform {
  required_providers {
    fleets = {
      source  = "trycua/fleets"
      version = "0.2.0"
    }
  }
}

provider "fleets" {
  endpoint = ""
}

resource "fleets_pool" "elastic" {
  name                 = "elastic"
  cpu_cores            = 1
  memory               = "64Mi"
  container_disk_image = "example.test/sandbox:1"
  readiness_probe_json = jsonencode({ tcpSocket = { port = 8000 } })

  service {
    name        = "server"
    target_port = 8000
  }

  autoscaling {
    min_pool_size = 1
    max_pool_size = 5
  }
}

resource "cyclops_pool" "legacy" {
  provider             = fleets
  name                 = "legacy"
  replicas             = 1
  cpu_cores            = 1
  memory               = "64Mi"
  container_disk_image = "example.test/sandbox:1"
}
