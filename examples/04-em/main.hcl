# EM alternates two steps: share each row among the components, and fit each component to its share. The likelihood
# never falls, even from a poor start.

source "csv" "penguins" {
  path     = "../penguins/penguins.csv"
  features = ["flipper_length_mm"]
}

model "gmm" "flippers" {
  components = 2

  initialization {
    means = [[195], [200]]
  }
}

train "flippers" {
  model = model.flippers
  data  = source.penguins

  em {
    max_iterations = 60
    tolerance      = 0
  }
}

locals {
  history = train.flippers.history
}

check "never_falls" {
  condition     = alltrue([for i in range(1, length(local.history)) : local.history[i] >= local.history[i - 1] - 1e-9])
  error_message = "The likelihood fell."
}

output "every_tenth_log_likelihood" {
  value = [for i in range(0, length(local.history), 10) : local.history[i]]
}

output "means" {
  value = flatten(train.flippers.parameters.means)
}
