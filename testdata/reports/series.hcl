source "csv" "rows" {
  path     = "rows.csv"
  features = ["x"]
  sequence = "id"
}

model "gaussian" "g" {}

model "hmm" "m" {
  states   = ["usual", "rare"]
  emission = model.g

  initialization {
    initial     = [0.5, 0.5]
    transitions = [[0.99, 0.01], [0.5, 0.5]]
    emissions   = [{ mean = [0], covariance = [[1]] }, { mean = [20], covariance = [[1]] }]
  }
}

decode "posterior" "d" {
  model = model.m
  data  = source.rows
}
