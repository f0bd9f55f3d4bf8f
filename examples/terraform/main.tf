# Renders a worker's cloud-init user data. Give local.user_data to your cloud's instance or launch template.
#
# kubejoin runs beside Terraform, and not on the machine. So the machine's image must be ready for `kubeadm join`:
# with kubeadm, the kubelet, IP forwarding, and a container runtime that has the cluster's cgroup driver.
# For a stock image, use ../cloud-init as the user data instead.
#
# The token ends up in Terraform's state and in the user data, so keep its life short.

terraform {
  required_version = ">= 1.5"

  required_providers {
    external = {
      source  = "hashicorp/external"
      version = "~> 2.3"
    }
  }
}

variable "kubernetes_version" {
  description = "The version of kubeadm in the machine's image. There is no machine yet that could be asked."
  type        = string
}

variable "join_command" {
  description = "What `kubeadm token create --print-join-command` prints."
  type        = string
  sensitive   = true
}

data "external" "worker" {
  # With --files-only, a request that the files cannot deliver fails the plan.
  program = ["kubejoin", "render", "--files-only", "--output", "terraform"]

  # A query holds only strings, so a map or a list is given as JSON.
  query = {
    kubernetes_version   = var.kubernetes_version
    join_command         = var.join_command
    node_labels          = jsonencode({ "example.com/pool" = "blue" })
    kubelet_extra_config = jsonencode({ maxPods = 60 })
  }
}

# Terraform hides standard error when a program succeeds, so this shows kubejoin's warnings.
check "kubejoin" {
  assert {
    condition     = data.external.worker.result.warnings == ""
    error_message = data.external.worker.result.warnings
  }
}

locals {
  files       = jsondecode(data.external.worker.result.files)
  directories = jsondecode(data.external.worker.result.directories)

  cloud_config = {
    write_files = [
      for file in local.files : { path = file.path, permissions = file.mode, content = file.content }
    ]
    runcmd = concat(
      # cloud-init makes one script of these commands, and would go on after a failure.
      [["set", "-e"]],
      [for directory in local.directories : ["install", "-d", "-m", directory.mode, directory.path]],
      [["systemctl", "enable", "kubelet"], jsondecode(data.external.worker.result.command)],
      [for file in local.files : ["rm", file.path] if file.role == "join_configuration"],
    )
  }

  user_data = sensitive("#cloud-config\n${yamlencode(local.cloud_config)}")
}

output "user_data" {
  value     = local.user_data
  sensitive = true
}
