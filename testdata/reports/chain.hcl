source "csv" "rows" {
  path     = "rows.csv"
  features = ["x"]
}

model "gaussian" "g" {}

model "hmm" "m" {
  states   = ["low", "high"]
  emission = model.g

  initialization {
    initial     = [1, 0]
    transitions = [[0.9996, 0.0004], [0.25, 0.75]]
    emissions   = [{ mean = [0], covariance = [[1]] }, { mean = [8], covariance = [[1]] }]
  }
}

train "m" {
  model = model.m
  data  = source.rows
  em { max_iterations = 0 }
}

output "nearly" {
  value = 0.99996
}
