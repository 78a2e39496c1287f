# A sweep of small trainings, which spread over the workers, and a large one, which they share. `make cluster-demo`
# runs it on a cluster, and `baum run` gives the same digests.

variable "rows" {
  default = 100000
}

model "gmm" "truth" {
  components = 3
  covariance = "diagonal"

  initialization {
    weights     = [0.5, 0.3, 0.2]
    means       = [for k in range(3) : [for d in range(8) : 2 * k * (d % 3)]]
    covariances = [for k in range(3) : [for d in range(8) : 1]]
  }
}

sample "rows" {
  for_each = { few = 2000, many = var.rows }

  model = model.truth
  rows  = each.value
}

model "gmm" "size" {
  for_each = range(1, 7)

  components = each.value
}

train "size" {
  for_each = model.size

  model = each.value
  data  = sample.rows["few"]
}

model "gmm" "large" {
  components = 32
}

train "large" {
  model = model.large
  data  = sample.rows["many"]

  em {
    max_iterations = 5
    tolerance      = 0
  }
}

locals {
  best = argmin({ for size, t in train.size : size => t.bic })
}

check "three_components" {
  condition     = local.best == "3"
  error_message = "BIC chose ${local.best} components."
}

output "log_likelihood" {
  value = train.large.log_likelihood
}
