# A Poisson HMM agrees with hmmlearn's.

source "csv" "counts" {
  path     = "counts.csv"
  features = ["a", "b"]
}

model "poisson" "counts" {}

model "hmm" "m" {
  states    = 2
  emission  = model.counts
  smoothing = 0

  initialization {
    initial     = [0.5, 0.5]
    transitions = [[0.7, 0.3], [0.4, 0.6]]
    emissions   = [{ rate = [2, 290] }, { rate = [3, 330] }]
  }
}

train "m" {
  model = model.m
  data  = source.counts

  em {
    max_iterations = 8
    tolerance      = 0
  }
}

output "log_likelihood" {
  value = train.m.log_likelihood
}

output "parameters" {
  value = train.m.parameters
}
