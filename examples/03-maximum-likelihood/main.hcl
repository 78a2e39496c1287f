# The maximum-likelihood Gaussian has the sample's mean and covariance. It nears the truth as the sample grows.

model "gaussian" "truth" {
  initialization {
    mean       = [1, -2]
    covariance = [[4, 1.5], [1.5, 1]]
  }
}

sample "rows" {
  for_each = [10, 1000, 100000]

  model = model.truth
  rows  = each.value
}

model "gaussian" "guess" {}

train "guess" {
  for_each = sample.rows

  model = model.guess
  data  = each.value
}

check "consistent" {
  condition     = abs(train.guess["100000"].parameters.covariance[0][1] - 1.5) < 0.05
  error_message = "A large sample should give the true covariance."
}

output "estimates" {
  value = { for rows, t in train.guess : rows => t.parameters }
}
